package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.job.EmbeddedJob;
import dev.lockstep.job.Goal;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.parquet.Row;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VerifyTest {
  @TempDir Path folder;

  @Test
  void anotherConfigChangesNothingInTheLakeAndANewTableIsNoObstacle() {
    try (Mirror mirror =
        new Mirror(
            folder,
            "CREATE TABLE a AS SELECT 1 AS id, 2 AS secret; CREATE TABLE b AS TABLE a",
            "CREATE TABLE private AS SELECT 1 AS id")) {
      String url = mirror.database().url();
      String selection = "  exclude: [public.private]\n";
      String rules = "tables:\n  public.*: {leave-out-columns: [secret]}\n";
      mirror.configure(url, selection + rules).must("sync");
      JsonNode before = mirror.status().get("tables");

      for (String other :
          List.of(
              "  tables: [public.a]\n" + rules,
              rules,
              selection,
              selection + rules + "  public.a: {lake-name: c}\n",
              selection + rules + "retention: 1s\n",
              selection + rules + "ddl: {on-destructive: pause}\n")) {
        Outcome refused = mirror.configure(url, other).run("verify");
        assertThat(refused.exitCode()).as(other).isEqualTo(1);
        assertThat(refused.err()).as(other).contains("is not the one that the lake follows");
        assertThat(mirror.status().get("tables")).as(other).isEqualTo(before);
      }

      mirror.database().execute("CREATE TABLE late AS SELECT 1 AS id");
      assertThat(mirror.configure(url, selection + rules).must("verify").out())
          .contains("3 tables equal");
    }
  }

  @Test
  void findsWhatAnotherToolDidToATargetAndResyncMendsIt() {
    try (Mirror mirror =
        new Mirror(
            folder,
            """
            CREATE TABLE keyed (id int PRIMARY KEY, note text);
            INSERT INTO keyed SELECT id, 'row ' || id FROM generate_series(1, 20) id;
            CREATE TABLE keyless AS SELECT * FROM keyed UNION ALL SELECT * FROM keyed;
            CREATE TABLE odd (n numeric, day date, grid int[], bytes bytea) PARTITION BY LIST (day);
            CREATE TABLE odd_rest PARTITION OF odd DEFAULT;
            INSERT INTO odd VALUES ('NaN', 'infinity', '{{1},{2}}', '\\x00'), (1.50, NULL, '{}', '')
            """)) {
      mirror.must("sync");
      try (Lake lake = mirror.lake()) {
        damage(lake, "keyed");
        damage(lake, "keyless");
      }
      mirror.database().execute("UPDATE keyed SET note = 'later' WHERE id = 20");

      Outcome damaged = mirror.run("verify");
      assertThat(damaged.exitCode()).isEqualTo(1);
      assertThat(damaged.out().lines())
          .containsExactlyInAnyOrder(
              "public.keyed: 3 differences in 20 rows",
              "  id=1: other values in the lake",
              "  id=2: missing from the lake",
              "  id=3: 2 rows in the lake, 1 in the source",
              "public.keyless: 4 differences in 40 rows",
              "  id=1, note='row 1': missing from the lake",
              "  id=1, note='changed': only in the lake",
              "  id=2, note='row 2': missing from the lake",
              "  id=3, note='row 3': 4 rows in the lake, 2 in the source",
              "public.odd: equal, 2 rows",
              "1 table equal, 2 different, 0 not compared.");

      mirror.must("resync", "keyed", "public.keyless");
      assertThat(mirror.must("verify").out()).contains("3 tables equal");
    }
  }

  /** Changes row 1, removes row 2 and doubles row 3. */
  private static void damage(Lake lake, String name) {
    Table target = lake.catalog().loadTable(TableIdentifier.of("public", name));
    List<Row> rows = new ArrayList<>();
    for (FileScanTask task : ParquetFiles.plan(target, Expressions.alwaysTrue())) {
      ParquetFiles.read(
          target.io(),
          task.file(),
          target.schema(),
          row -> {
            int id = row.get(0, Integer.class);
            Row copy = Row.of(id, id == 1 ? "changed" : row.get(1, String.class));
            rows.addAll(Collections.nCopies(id == 2 ? 0 : id == 3 ? 2 : 1, copy));
          });
    }
    target
        .newOverwrite()
        .overwriteByRowFilter(Expressions.alwaysTrue())
        .addFile(ParquetFiles.write(target, rows))
        .commit();
  }

  @Test
  void findsNoDifferenceWhileTheApplicationWritesAndMigrates() throws Exception {
    try (Mirror mirror =
        new Mirror(
            folder,
            """
            CREATE TABLE keyed (id int PRIMARY KEY, n int);
            INSERT INTO keyed SELECT id, 0 FROM generate_series(1, 50) id;
            CREATE TABLE keyless AS SELECT * FROM keyed
            """)) {
      mirror.configure(mirror.database().url(), "apply-interval: 1s");
      AtomicBoolean done = new AtomicBoolean();
      ExecutorService application = Executors.newFixedThreadPool(2);
      try (EmbeddedJob job = EmbeddedJob.start(mirror.config(), Goal.RUN)) {
        List<Future<?>> writers =
            List.of(
                application.submit(() -> write(mirror, 1, done)),
                application.submit(() -> write(mirror, 2, done)));
        await()
            .atMost(Duration.ofMinutes(1))
            .until(() -> mirror.status().findValuesAsText("state").equals(List.of("live", "live")));

        assertThat(mirror.must("verify").out()).contains("2 tables equal");
        mirror
            .database()
            .execute("ALTER TABLE keyed ALTER n TYPE bigint; CREATE TABLE fresh AS SELECT 1 AS n");
        assertThat(mirror.must("verify").out()).contains("3 tables equal");

        done.set(true);
        for (Future<?> writer : writers) {
          writer.get();
        }
      } finally {
        application.shutdownNow();
      }
    }
  }

  private static int write(Mirror mirror, long seed, AtomicBoolean done)
      throws SQLException, InterruptedException {
    Random random = new Random(seed);
    int transactions = 0;
    try (Connection connection = mirror.database().connect();
        Statement statement = connection.createStatement()) {
      for (; !done.get(); transactions++) {
        statement.execute(
            "UPDATE keyed SET n = n + 1 WHERE id = %1$d; UPDATE keyless SET n = n + 1 WHERE id = %1$d; SELECT pg_sleep(0.01)"
                .formatted(1 + random.nextInt(50)));
      }
    }
    return transactions;
  }
}
