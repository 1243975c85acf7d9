package dev.lockstep.engines;

import static org.awaitility.Awaitility.await;

import dev.lockstep.cli.query.LakeQuery;
import dev.lockstep.job.TestMirror;
import dev.lockstep.sink.lake.LocalFileIO;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.io.FileInfo;

/** The time from a commit in the source until a query of the live view has returned it. */
final class FreshnessBenchmark {
  private static final int PER_SECOND = 1000;
  private static final int ACCOUNTS = 100_000;
  private static final Duration POLL = Duration.ofMillis(200);
  private static final Duration GIVE_UP = Duration.ofMinutes(2);
  private static final String NEWEST =
      "SELECT coalesce(max(id), -1), count(*), (SELECT sum(balance) FROM public_live.accounts)"
          + " FROM public_live.payments";

  private final TestMirror mirror;
  private final long[] committedAt;
  private final long[] seenAt;

  private FreshnessBenchmark(TestMirror mirror, int transactions) {
    this.mirror = mirror;
    this.committedAt = new long[transactions];
    this.seenAt = new long[transactions];
  }

  public static void main(String[] arguments) throws IOException {
    int seconds = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 180;
    Path folder = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "freshness");
    try (TestMirror mirror = new TestMirror(folder)) {
      Launcher launcher =
          new Launcher(
              mirror, folder, arguments[0], Stream.of(arguments).skip(2).toArray(String[]::new));
      mirror.execute(
          "CREATE TABLE payments (id int PRIMARY KEY, account int, note text)",
          "CREATE TABLE accounts (id int PRIMARY KEY, balance int)",
          "INSERT INTO accounts SELECT n, 0 FROM generate_series(0, " + (ACCOUNTS - 1) + ") n");
      launcher.run("sync");
      Process job = launcher.start("run");
      try (LakeQuery query = new LakeQuery(mirror.lake())) {
        mirror.execute(
            "INSERT INTO payments VALUES (-2, 0, ''); UPDATE accounts SET balance = 1 WHERE id = 0");
        await().atMost(GIVE_UP).until(() -> newest(query) == -2);
        new FreshnessBenchmark(mirror, seconds * PER_SECOND).measure(query);
      } finally {
        job.destroy();
        job.onExit().join();
      }
    }
    System.exit(0);
  }

  private void measure(LakeQuery query) {
    CompletableFuture<Void> load = CompletableFuture.runAsync(this::commitAll);
    long progressAt = System.nanoTime();
    ScheduledExecutorService minutes = Executors.newSingleThreadScheduledExecutor();
    minutes.scheduleAtFixedRate(this::reportMetadata, 1, 1, TimeUnit.MINUTES);
    for (int seen = 0; seen < seenAt.length; ) {
      int newest = newest(query);
      long now = System.nanoTime();
      for (; seen <= newest; seen++) {
        seenAt[seen] = now;
        progressAt = now;
      }
      if (now - progressAt > GIVE_UP.toNanos()) {
        load.getNow(null);
        throw new IllegalStateException("the live view stands still");
      }
      LockSupport.parkNanos(POLL.toNanos());
    }
    load.join();
    minutes.shutdown();
    report();
  }

  private static int newest(LakeQuery query) {
    List<String> row = query.rows(NEWEST).get(0);
    if (!row.get(1).equals(row.get(2))) {
      throw new IllegalStateException("payments and accounts disagree: " + row);
    }
    return Integer.parseInt(row.get(0));
  }

  /** One connection keeps the ids in commit order. After a stall it catches up. */
  private void commitAll() {
    try (Connection connection = mirror.source().connect();
        PreparedStatement payment =
            connection.prepareStatement(
                "WITH p AS (INSERT INTO payments VALUES (?, ?, md5(random()::text)) RETURNING account)"
                    + " UPDATE accounts SET balance = balance + 1 FROM p WHERE id = p.account")) {
      Random random = new Random(1);
      long start = System.nanoTime();
      for (int id = 0; id < committedAt.length; id++) {
        LockSupport.parkNanos(start + id * 1_000_000_000L / PER_SECOND - System.nanoTime());
        payment.setInt(1, id);
        payment.setInt(2, random.nextInt(ACCOUNTS));
        payment.execute();
        committedAt[id] = System.nanoTime();
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private void reportMetadata() {
    LongSummaryStatistics files =
        StreamSupport.stream(
                new LocalFileIO()
                    .listPrefix(LocalFileIO.location(mirror.lake().settings().path()))
                    .spliterator(),
                false)
            .filter(file -> file.location().contains("/metadata/"))
            .mapToLong(FileInfo::size)
            .summaryStatistics();
    System.out.printf("metadata: %d files, %.1f MB%n", files.getCount(), files.getSum() / 1e6);
  }

  private void report() {
    int count = seenAt.length;
    double[] delays =
        IntStream.range(0, count)
            .mapToDouble(id -> (seenAt[id] - committedAt[id]) / 1e9)
            .sorted()
            .toArray();
    System.out.printf(
        "%d transactions, %.0f a second: p50 %.2f s, p99 %.2f s, max %.2f s, load %.1f%n",
        count,
        count * 1e9 / (committedAt[count - 1] - committedAt[0]),
        delays[count / 2],
        delays[count / 100 * 99],
        delays[count - 1],
        ManagementFactory.getOperatingSystemMXBean().getSystemLoadAverage());
  }
}
