package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.job.CatchUp;
import dev.lockstep.job.EmbeddedJob;
import dev.lockstep.job.Goal;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One mirror from before its first start until after its removal. */
class LifecycleTest {
  @TempDir Path folder;

  @Test
  void aMirrorIsStartedInspectedAndRemoved() throws IOException {
    try (Mirror mirror =
        new Mirror(
            folder,
            """
            CREATE TABLE "Order Lines" (id int PRIMARY KEY, "Unit Price" numeric(8, 2));
            CREATE TABLE log (line text);
            CREATE TABLE old AS SELECT 7 AS id;
            INSERT INTO "Order Lines" VALUES (1, 9.99)
            """)) {
      assertThat(mirror.must("status").out()).contains("has not started yet");
      assertThat(mirror.status().get("tables")).isEmpty();
      assertThat(mirror.run("verify").err()).contains("has not started yet");
      assertThat(folder.resolve("lake")).doesNotExist();

      assertThat(mirror.must("sync").err()).contains("keep all WAL");
      describesTables(mirror);

      mirror
          .database()
          .execute(
              "INSERT INTO log VALUES ('a'), ('b'); TRUNCATE \"Order Lines\"", "DROP TABLE old");
      assertThat(mirror.status().at("/lag/bytes").asLong()).isPositive();
      assertThat(mirror.must("sync", "--no-apply").err()).isEmpty();
      JsonNode status = mirror.status();
      assertThat(status.get("tables")).hasSize(2);
      assertThat(status.at("/tables/1/unapplied_changes").asLong()).isEqualTo(2);
      JsonNode kept = status.at("/dropped/0/kept_as");
      String recover = "SELECT id FROM " + kept.get(0).asText() + "." + kept.get(1).asText();
      assertThat(mirror.must("query", "--format", "csv", recover).out().lines())
          .containsExactly("id", "7");

      namesTheLastFinishedApplyAndATagThatKeepsRows(mirror);
      worksWhileTheSourceIsDown(mirror);
      drops(mirror);
    }
  }

  private static void describesTables(Mirror mirror) {
    JsonNode status = mirror.status();
    JsonNode table = status.at("/tables/0");
    assertThat(table.get("source"))
        .hasToString("{\"schema\":\"public\",\"table\":\"Order Lines\"}");
    assertThat(table.get("target")).hasToString("[\"public\",\"order_lines\"]");
    assertThat(table.get("live")).hasToString("[\"public_live\",\"order_lines\"]");
    assertThat(table.get("columns")).hasToString("{\"id\":\"id\",\"Unit Price\":\"unit_price\"}");
    assertThat(table.get("state").asText()).isEqualTo("live");
    await().until(() -> !mirror.status().at("/source/slot/active").asBoolean(true));
    try (Lake lake = mirror.lake()) {
      Table target = lake.catalog().loadTable(TableIdentifier.of("public", "order_lines"));
      assertThat(target.snapshot(table.get("snapshot_id").asLong()).summary())
          .containsEntry("total-records", "1");
    }
    assertThat(mirror.must("status").out())
        .contains("not running", "with no limit", "as public.order_lines");
    assertThat(mirror.run("resync", "public.order_line").err())
        .contains("did you mean public.Order Lines?");
    assertThat(mirror.run("resync").exitCode()).isEqualTo(2);
  }

  /** The truncate was applied at once, and the inserts of its transaction were not. */
  private static void namesTheLastFinishedApplyAndATagThatKeepsRows(Mirror mirror) {
    try (Lake lake = mirror.lake()) {
      Table target = lake.catalog().loadTable(TableIdentifier.of("public", "order_lines"));
      long named = mirror.status().at("/tables/0/snapshot_id").asLong();
      assertThat(target.currentSnapshot().summary()).containsEntry("total-records", "0");
      assertThat(target.snapshot(named).summary()).containsEntry("total-records", "1");
      target.manageSnapshots().createTag("audit", named).commit();
    }
    mirror.configure(mirror.database().url(), "erase-within: 30d");
    assertThat(mirror.status().at("/erasure_obstacles/0").asText()).contains("the tag audit");
  }

  private static void worksWhileTheSourceIsDown(Mirror mirror) {
    mirror.configure("postgresql://app@127.0.0.1:" + Ports.free() + "/shop", "");
    JsonNode status = mirror.status();
    assertThat(status.at("/source/error").asText()).contains("nothing accepts connections");
    assertThat(status.get("tables")).hasSize(2);
    assertThat(mirror.run("sync").exitCode()).isEqualTo(1);
    mirror.configure(mirror.database().url(), "");
  }

  private void drops(Mirror mirror) throws IOException {
    TestDatabase database = mirror.database();
    String traces =
        """
        SELECT slot_name FROM pg_replication_slots WHERE database = current_database()
        UNION ALL SELECT pubname FROM pg_publication
        UNION ALL SELECT nspname FROM pg_namespace WHERE nspname = 'lockstep'
        UNION ALL SELECT relname FROM pg_class WHERE relreplident = 'f'
        """;
    assertThat(mirror.run("drop", "--delete-lake").exitCode()).isEqualTo(2);
    Path lake = folder.resolve("lake");
    Path moved = Files.move(lake, folder.resolve("moved"));
    mirror.configure(database.url(), "lake: {path: moved}");
    assertThat(mirror.run("drop", "--yes").err()).contains("was moved from");
    Files.move(moved, lake);
    mirror.configure(database.url(), "");
    assertThat(database.queryColumn(traces)).hasSize(4);

    mirror.must("drop", "--yes");
    assertThat(database.queryColumn(traces)).isEmpty();
    assertThat(mirror.must("status").out())
        .contains("MISSING", "public.log")
        .doesNotContain("\nlag");
    assertThat(mirror.run("sync").err()).contains("on-lost-slot").doesNotContain("keep all WAL");

    mirror.must("drop", "--yes", "--delete-lake");
    assertThat(folder.resolve("lake")).isDirectoryNotContaining("glob:**/lockstep_*");
    assertThat(mirror.must("drop", "--yes", "--delete-lake").out()).contains("no lake");
  }

  @Test
  void statusKnowsTheLastApplyThoughItsBatchIsTrimmed() {
    try (Mirror mirror =
        new Mirror(folder, "CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u ()")) {
      mirror.configure(mirror.database().url(), "apply-interval: 1h");
      try (EmbeddedJob job = EmbeddedJob.start(mirror.config(), Goal.RUN);
          Lake lake = mirror.lake()) {
        await()
            .atMost(Duration.ofMinutes(1))
            .until(() -> mirror.status().at("/tables/0/snapshot_id").isNumber());
        // The last batch that defines tables is kept, so there has to be a later one.
        mirror.database().execute("INSERT INTO t VALUES (1); ALTER TABLE u ADD n int");
        await()
            .atMost(Duration.ofMinutes(1))
            .until(
                () -> {
                  CatchUp.now(mirror.config());
                  return lake.batches().get(lake.latestRound().finished().batch()).isEmpty();
                });
        assertThat(mirror.status().at("/applied/commit_time").isTextual()).isTrue();
      }
    }
  }

  @Test
  void aPausedTableFailsSyncUntilAResyncByAPlainRole() {
    try (Mirror mirror =
        new Mirror(folder, "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")) {
      String url = mirror.newRole("REPLICATION IN ROLE pg_read_all_data");
      assertThat(mirror.run("setup", "--role", "nobody here").err()).contains("there is no role");
      mirror.must("setup", "--role", mirror.role());
      mirror.configure(url, "ddl: {on-destructive: pause}").must("sync");

      mirror.database().execute("INSERT INTO t VALUES (2)", "TRUNCATE t");
      Outcome sync = mirror.run("sync");
      assertThat(sync.exitCode()).isEqualTo(1);
      assertThat(sync.err()).contains("public.t is in state paused", "resync");
      assertThat(
              mirror
                  .must(
                      "query",
                      "--format=csv",
                      "SELECT id FROM public.t UNION ALL SELECT id FROM public_changes.t WHERE id > 0")
                  .out()
                  .lines())
          .containsExactlyInAnyOrder("id", "1", "2");

      assertThat(mirror.must("resync", "t").out()).contains("Copied 1 table");
      mirror.must("drop", "--yes");
    }
  }
}
