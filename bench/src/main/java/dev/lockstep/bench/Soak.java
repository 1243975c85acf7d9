package dev.lockstep.bench;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.sandbox.LocalPostgres;
import dev.lockstep.sink.lake.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/**
 * Kills a job again and again under pgbench and migrations, and throws if a row is lost or doubled,
 * or a table is copied without need.
 */
final class Soak {
  private static final String DATABASE = "soak";

  /** The short query-age makes upkeep due at each start. The long retention keeps the C rows. */
  private static final String CONFIG =
      """
      name: soak
      source: {url: '%s'}
      lake: {path: lake}
      parallelism: 2
      capture-interval: 300ms
      apply-interval: 1s
      visibility-delay: 0s
      max-hold: 2s
      query-age: 8s
      """;

  /** A later copy or truncate would hide a wrong row, so the lake is checked on the way too. */
  private static final int KILLS_PER_AUDIT = 50;

  private static final int MOST_MILLIS_OF_WORK = 2000;

  private final LocalPostgres server;
  private final Path folder;
  private final int kills;
  private final long seed;
  private final Random random;
  private final Map<String, Long> figures = new LinkedHashMap<>();
  private long startUpMillis = 4000;

  Soak(LocalPostgres server, Path folder, int kills, long seed) {
    this.server = server;
    this.folder = folder;
    this.kills = kills;
    this.seed = seed;
    this.random = new Random(seed);
  }

  void run() throws IOException, SQLException {
    Instant start = Instant.now();
    try (Connection maintenance = server.connect("postgres")) {
      Queries.execute(maintenance, "CREATE DATABASE " + DATABASE);
    }
    try (Connection source = server.connect(DATABASE);
        Connection migrating = server.connect(DATABASE)) {
      Launcher launcher = new Launcher(source, folder, CONFIG.formatted(server.url(DATABASE)), "");
      Pgbench.initialize(server, DATABASE, folder.resolve("pgbench.log"));
      Queries.execute(source, Scenario.resource("soak-schema.sql"));
      Migrations migrations = new Migrations(migrating, new Random(random.nextLong()));
      for (int done = 0; done < kills; ) {
        int series = Math.min(KILLS_PER_AUDIT, kills - done);
        killUnderLoad(launcher, migrations, series);
        done += series;
        launcher.run("sync");
        audit(source, launcher, migrations);
        System.err.println("the lake equals the source after " + done + " kills");
      }
    } finally {
      figures.put("Seconds", Duration.between(start, Instant.now()).toSeconds());
      System.out.println("| Soak, seed " + seed + " | |\n|---|--:|");
      figures.forEach((name, value) -> System.out.println("| " + name + " | " + value + " |"));
    }
  }

  @SuppressWarnings("try") // pgbench only has to run meanwhile.
  private void killUnderLoad(Launcher launcher, Migrations migrations, int series)
      throws IOException, SQLException {
    Path script =
        Files.writeString(folder.resolve("pgbench.sql"), Scenario.resource("soak-pgbench.sql"));
    try (Pgbench load =
        new Pgbench(
            server,
            DATABASE,
            folder.resolve("pgbench.log"),
            "--builtin=tpcb-like@4",
            "--file=" + script + "@1",
            "--client=2",
            "--rate=100",
            "--random-seed=" + random.nextInt(Integer.MAX_VALUE))) {
      for (int kill = 0; kill < series; kill++) {
        // A migration may meet a job in any state, or come after its kill.
        long pause = (long) (random.nextDouble() * startUpMillis + random.nextInt(1000));
        CompletableFuture<Void> migration = migrateAfter(migrations, pause);
        startAndKill(launcher);
        Threads.join(migration);
      }
    }
  }

  private static CompletableFuture<Void> migrateAfter(Migrations migrations, long millis) {
    Executor later = CompletableFuture.delayedExecutor(millis, TimeUnit.MILLISECONDS);
    return CompletableFuture.runAsync(
        () -> {
          try {
            migrations.next();
          } catch (SQLException e) {
            throw new CompletionException(e);
          }
        },
        later);
  }

  /**
   * One kill in five comes during start-up. The others wait for the job's first batch or round, so
   * that they meet real work on a machine of any speed.
   */
  private void startAndKill(Launcher launcher) throws IOException, SQLException {
    int kind = random.nextInt(5);
    double fraction = random.nextDouble();
    try (Launcher.Running job = launcher.start("run")) {
      Instant start = Instant.now();
      if (kind == 0) {
        Threads.sleep(Duration.ofMillis((long) (fraction * startUpMillis)));
      } else {
        job.awaitOutput(LockstepLog.BATCH_LINE);
        startUpMillis = Duration.between(start, Instant.now()).toMillis();
        if (kind == 1) {
          job.awaitOutput(LockstepLog.ROUND_LINE);
        }
        Threads.sleep(Duration.ofMillis((long) (fraction * MOST_MILLIS_OF_WORK)));
      }
      job.requireAlive();
      Set<String> threads = job.threads();
      job.close();
      countKill(job.output(), threads);
    }
  }

  private void countKill(String output, Set<String> threads) {
    count("Kills", true);
    count("Kills after that job had committed a batch", output.contains(LockstepLog.BATCH_LINE));
    count("Kills after that job had finished a round", output.contains(LockstepLog.ROUND_LINE));
    count("Kills during a copy", threads.contains("lockstep-CopyTa"));
    count("Kills during an apply", threads.contains("lockstep-ApplyT"));
    count("Kills during upkeep", threads.contains("lockstep-Upkeep"));
    count("Jobs that resumed a copy", output.contains(" goes on from "));
    count("Jobs that logged a warning or an error", output.matches("(?s).*(WARN|ERROR).*"));
  }

  private void count(String figure, boolean happened) {
    figures.merge(figure, happened ? 1L : 0L, Long::sum);
  }

  private void audit(Connection source, Launcher launcher, Migrations migrations)
      throws SQLException {
    figures.put("Migrations", (long) migrations.count());
    figures.put("Migrations that rewrote a table", (long) migrations.rewrites().size());
    try (Lake lake = launcher.openLake()) {
      long rows = 0;
      for (String table :
          Queries.list(
              source,
              row -> row.getString(1),
              "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")) {
        rows += Audit.checkRows(source, lake.catalog(), table);
      }
      figures.put("Rows, each equal to the source's", rows);
      List<MirroredTable> tables = lake.batches().latest().orElseThrow().end().tables();
      long again = 0;
      for (MirroredTable table : tables) {
        again += Audit.checkCopies(lake, table, migrations.rewrites());
      }
      figures.put("Tables", (long) tables.size());
      figures.put("Copies after a table's first, each for a rewrite", again);
    }
  }
}
