package dev.lockstep.cluster;

import static org.awaitility.Awaitility.await;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.job.EmbeddedJob;
import dev.lockstep.job.Goal;
import dev.lockstep.mirror.config.ConfigFile;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.testkit.TestDatabase;
import dev.lockstep.testkit.TestPostgres;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Counts what a job with the default intervals asks of a REST catalog and of S3: for batches of one
 * row beside 200 quiet tables, and then in each quarter of an idle time. A short {@code query-age}
 * lets the upkeep that follows a change end within half an hour.
 */
class RunningCostBenchmark {
  private static final int EARLIER_BATCHES = 360;
  private static final int BATCHES = 20;
  private static final Duration IDLE = Duration.parse(System.getProperty("idle", "PT1H"));

  @Test
  @Timeout(value = 6, unit = TimeUnit.HOURS)
  void batchesAndThenIdle() throws Exception {
    try (RestCatalogServer server = new RestCatalogServer();
        CountingProxy catalog = new CountingProxy(server.properties().get("uri"));
        CountingProxy store = new CountingProxy(S3Server.shared().endpoint());
        TestDatabase source = TestPostgres.shared().newDatabase()) {
      IntStream.rangeClosed(0, 200)
          .forEach(
              n ->
                  source.execute(
                      "CREATE TABLE t" + n + " (id serial PRIMARY KEY, a text, b text, c int)"));
      Map<String, String> properties = server.properties();
      makeEarlierBatches(
          source, new LakeSettings("shop", "", null, Map.copyOf(properties), "lockstep"));
      properties.putAll(Map.of("uri", catalog.endpoint(), "s3.endpoint", store.endpoint()));
      Command mirror =
          CatalogContract.command(
              source,
              new LakeSettings("shop", "", null, properties, "lockstep"),
              Map.of("query-age", "4m"));
      try (EmbeddedJob job = EmbeddedJob.start(ConfigFile.load(mirror.config()), Goal.RUN)) {
        Threads.sleep(Duration.ofSeconds(20));
        report("the start", catalog, store);
        for (int i = 0; i < BATCHES; i++) {
          source.execute("INSERT INTO t0 (a) VALUES ('x')");
          Threads.sleep(Duration.ofSeconds(5));
        }
        report(BATCHES + " batches", catalog, store);
        for (int quarter = 1; quarter <= 4; quarter++) {
          Threads.sleep(IDLE.dividedBy(4));
          report("idle for " + IDLE.dividedBy(4), catalog, store);
        }
      }
    }
  }

  private static void makeEarlierBatches(TestDatabase source, LakeSettings settings)
      throws IOException {
    Command mirror = CatalogContract.command(source, settings, Map.of("capture-interval", "50ms"));
    CatalogContract.sync(mirror, Goal.SYNC);
    try (Lake lake = Lake.open(settings);
        EmbeddedJob job = EmbeddedJob.start(ConfigFile.load(mirror.config()), Goal.RUN)) {
      long last = lake.batches().latest().orElseThrow().number() + EARLIER_BATCHES;
      await()
          .forever()
          .until(
              () -> {
                source.execute("INSERT INTO t0 (a) VALUES ('x')");
                return lake.batches().latest().orElseThrow().number() >= last;
              });
    }
  }

  private static void report(String what, CountingProxy catalog, CountingProxy store) {
    System.out.printf("%s: catalog %s, store %s%n", what, catalog.take(), store.take());
  }
}
