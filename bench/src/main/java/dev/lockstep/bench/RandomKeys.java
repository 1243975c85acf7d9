package dev.lockstep.bench;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.sandbox.LocalPostgres;
import dev.lockstep.sink.lake.Lake;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * Times a few changes by random {@code uuid} keys, in tables of several sizes, in a running job.
 */
final class RandomKeys {
  private static final int WARM_UP_TURNS = 3;
  private static final int TURNS = 5;
  private static final int UPDATES = 1000;
  private static final Pattern COMMITTED =
      Pattern.compile("batch \\d+: 2 rows .*committed in (\\d+) ms");
  private static final String CONFIG =
      """
      name: %s
      source: {url: '%s'}
      lake: {path: lake}
      parallelism: 2
      capture-interval: 200ms
      apply-interval: 200ms
      visibility-delay: 0s
      """;

  /** One row in a hundred thousand, and each of the first few, has 8 kB out of line. */
  private static final String SCHEMA =
      """
      CREATE TABLE large (uid uuid, id bigint, total numeric(12,2), note text) WITH (autovacuum_enabled = false);
      INSERT INTO large SELECT md5(n::text)::uuid, n, 0, CASE WHEN n %% 100000 = 0 OR n < 10 THEN
          (SELECT string_agg(md5(n || '/' || part), '') FROM generate_series(1, 250) part) END
      FROM generate_series(1, %d) n;
      SET maintenance_work_mem = '512MB'; ALTER TABLE large ADD PRIMARY KEY (uid)""";

  private static final String UPDATE =
      "UPDATE large SET total = total + 1 WHERE uid = ANY (ARRAY(SELECT md5((%s)::text)::uuid FROM generate_series(1, %d) n))";

  private final LocalPostgres server;
  private final Path folder;

  RandomKeys(LocalPostgres server, Path folder) {
    this.server = server;
    this.folder = folder;
  }

  void run(List<Long> sizes) throws IOException, SQLException {
    System.out.println("| Rows | Apply of 1,000 updates, ms | Commit of one unchanged value, ms |");
    System.out.println("|--:|--:|--:|");
    for (long rows : sizes) {
      String database = "keys_" + rows;
      try (Connection maintenance = server.connect("postgres")) {
        Queries.execute(maintenance, "CREATE DATABASE " + database);
        try (Connection source = server.connect(database)) {
          measure(source, database, rows);
        }
        Queries.execute(maintenance, "DROP DATABASE " + database + " WITH (FORCE)");
      }
    }
  }

  private void measure(Connection source, String database, long rows)
      throws IOException, SQLException {
    Launcher launcher =
        new Launcher(
            source,
            folder.resolve(database),
            CONFIG.formatted(database, server.url(database)),
            "-Xmx1g -Dorg.slf4j.simpleLogger.log.dev.lockstep.sink.round.ApplyJob=debug");
    Queries.execute(source, SCHEMA.formatted(rows));
    launcher.run("sync");
    Queries.execute(source, "CHECKPOINT");
    try (Lake lake = launcher.openLake();
        Launcher.Running job = launcher.start("run")) {
      for (int turn = 1; turn <= WARM_UP_TURNS + TURNS; turn++) {
        change(
            source,
            lake,
            job,
            "(n::bigint * 611953 + %d) %% %d + 10".formatted(turn, rows - 10),
            UPDATES);
      }
      long apply = median(job, Pattern.compile("merged and compacted \\S+ in (\\d+) ms"));
      for (int turn = 1; turn <= WARM_UP_TURNS + TURNS; turn++) {
        change(source, lake, job, Integer.toString(turn), 1);
      }
      System.out.printf(Locale.ROOT, "| %,d | %d | %d |%n", rows, apply, median(job, COMMITTED));
      Audit.checkSums(source, lake.catalog(), "large");
      Audit.checkCopies(
          lake, lake.batches().latest().orElseThrow().end().tables().get(0), List.of());
    }
  }

  /** Returns when it is applied. */
  private static void change(
      Connection source, Lake lake, Launcher.Running job, String numberOfN, int rows)
      throws IOException, SQLException {
    long before = applied(lake);
    Queries.execute(source, UPDATE.formatted(numberOfN, rows));
    while (applied(lake) < before + 2L * rows) {
      job.requireAlive();
      Threads.sleep(Duration.ofMillis(200));
    }
  }

  private static long applied(Lake lake) {
    return lake.latestRound().tables().get(0).mark().total();
  }

  private static long median(Launcher.Running job, Pattern line) throws IOException {
    List<Long> all =
        line.matcher(job.output()).results().map(found -> Long.valueOf(found.group(1))).toList();
    return all.stream().skip(all.size() - TURNS).sorted().toList().get(TURNS / 2);
  }
}
