package dev.lockstep.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.job.EmbeddedJob;
import dev.lockstep.job.Goal;
import dev.lockstep.mirror.config.ConfigFile;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.lake.TableFolder;
import dev.lockstep.testkit.TestDatabase;
import dev.lockstep.testkit.TestPostgres;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What holds, beyond the rest, where each table has credentials of its own, which end. */
abstract class StrictCatalogContract extends ReferenceServerContract {
  private static final Duration SHORT_LIFE = Duration.ofSeconds(10);

  StrictCatalogContract(StrictManner manner) throws Exception {
    super(new RestCatalogServer(manner));
  }

  @Override
  List<String> files() {
    return server.files();
  }

  @Override
  boolean registersTables() {
    return false;
  }

  @Test
  void oneTablesCredentialsReachNoOther() {
    Lake lake = open(settings("fenced", ""));
    Table other = lake.findOrCreate(lake.parkedId(1), new Schema(), lake.ownership(1));

    assertThatThrownBy(
            () ->
                TableFolder.of(other)
                    .newFile(lake.batches().table().io(), "", "tmp")
                    .createOrOverwrite()
                    .close())
        .hasMessageContaining("403");
  }

  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void jobOutlivesItsCredentialsWithoutARestart() throws IOException {
    try (TestDatabase source = TestPostgres.shared().newDatabase()) {
      source.execute("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0)");
      LakeSettings settings = settings("lasting", "lasting_");
      Command mirror =
          command(source, settings, Map.of("capture-interval", "200ms", "apply-interval", "1s"));
      sync(mirror, Goal.SYNC);
      server.letCredentialsLast(SHORT_LIFE);
      Lake lake = open(settings);
      try (EmbeddedJob job =
          EmbeddedJob.start(
              ConfigFile.load(mirror.config()),
              Goal.RUN,
              Map.of("restart-strategy.type", "none"))) {
        awaitApplied(source, lake, 1);
        Table first = lake.catalog().loadTable(lake.batches().id());
        Instant ended = Instant.now().plus(SHORT_LIFE);
        Threads.sleepUntil(ended);
        if (!first.io().properties().containsKey("s3.remote-signing-enabled")) {
          assertThatThrownBy(() -> first.currentSnapshot().allManifests(first.io()))
              .hasStackTraceContaining("403");
        }
        awaitApplied(source, lake, 2);
      } finally {
        server.letCredentialsLast(Duration.ofMinutes(15));
      }
      assertThat(query(lake, "SELECT count(*) FROM lasting_public_changes.t WHERE _op = 'C'"))
          .as("copies")
          .containsExactly("1");
    }
  }

  private static void awaitApplied(TestDatabase source, Lake lake, int value) {
    long before = lake.latestRound().byId().get(1).mark().total();
    source.execute("UPDATE t SET n = " + value);
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> lake.latestRound().byId().get(1).mark().total() > before);
    assertThat(query(lake, "SELECT n FROM lasting_public.t"))
        .containsExactly(Integer.toString(value));
  }
}
