package dev.lockstep.engines;

import dev.lockstep.job.TestMirror;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** How much longer a query takes on a live view than on its target, with 1% of the rows changed. */
final class CostBenchmark {
  /** With a place for the number of rows. */
  static final String ORDERS =
      """
          CREATE TABLE orders AS
          SELECT n::bigint AS id, abs(hashint4(n) %% 1000) AS customer,
            (abs(hashint4(-n) %% 100000) / 100.0)::numeric(12, 2) AS amount,
            timestamptz '2025-01-01' + n * interval '1 second' AS placed_at, md5(n::text) AS note
          FROM generate_series(1, %s) n;
          ALTER TABLE orders ADD PRIMARY KEY (id)
          """;

  private static final int ROWS = 2_000_000;
  private static final int WARM_UP = 5;
  private static final Map<String, String> QUERIES =
      new TreeMap<>(
          Map.of(
              "narrow",
              "SELECT count(*), sum(amount) FROM %s.orders WHERE customer < 500",
              "wide",
              "SELECT customer, max(id), sum(amount), max(placed_at), max(note) FROM %s.orders"
                  + " GROUP BY customer",
              "lookup",
              "SELECT * FROM %s.orders WHERE id = 1234500"));

  private CostBenchmark() {}

  public static void main(String[] arguments) throws IOException {
    int runs = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 11;
    Path folder = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "cost");
    try (TestMirror mirror = new TestMirror(folder)) {
      Launcher launcher = new Launcher(mirror, folder, "1h");
      mirror.execute(ORDERS.formatted(ROWS));
      launcher.run("sync");
      mirror.execute("UPDATE orders SET amount = amount + 1 WHERE id % 100 = 0");
      launcher.run("sync", "--no-apply");

      compare("lockstep query", 1, runs, sql -> launcher.run("query", sql));
      List<Reader> readers = Reader.start(List.of("-XX:+UseParallelGC"));
      for (Reader reader : readers) {
        reader.attach(mirror.lake().settings().path(), mirror.lake().settings());
        checkThatTheViewMerges(mirror, reader);
        compare(reader.toString(), WARM_UP, runs, reader::query);
      }
      launcher.run("sync");
      System.out.println("With nothing unapplied:");
      readers.forEach(reader -> compare(reader.toString(), WARM_UP, runs, reader::query));
    }
    System.exit(0);
  }

  private static void checkThatTheViewMerges(TestMirror mirror, Reader reader) {
    String sql = QUERIES.get("narrow");
    List<String> source = Reader.of(mirror.source()).sorted(sql.formatted("public"));
    if (!reader.sorted(sql.formatted("public_live")).equals(source)
        || reader.sorted(sql.formatted("public")).equals(source)) {
      throw new IllegalStateException(reader + " does not merge unapplied changes");
    }
  }

  /** Target and view take turns, so that a busy machine slows both alike. */
  private static void compare(String engine, int warmUp, int runs, Consumer<String> run) {
    QUERIES.forEach(
        (name, sql) -> {
          List<Double> target = new ArrayList<>();
          List<Double> live = new ArrayList<>();
          for (int i = 0; i < warmUp + runs; i++) {
            target.add(millis(run, sql.formatted("public")));
            live.add(millis(run, sql.formatted("public_live")));
          }
          double onTarget = median(target.subList(warmUp, target.size()));
          double onView = median(live.subList(warmUp, live.size()));
          System.out.printf(
              "%-15s %-7s target %6.0f ms  live %6.0f ms  ratio %5.2f  load %.1f%n",
              engine,
              name,
              onTarget,
              onView,
              onView / onTarget,
              ManagementFactory.getOperatingSystemMXBean().getSystemLoadAverage());
        });
  }

  private static double millis(Consumer<String> run, String sql) {
    long start = System.nanoTime();
    run.accept(sql);
    return (System.nanoTime() - start) / 1e6;
  }

  private static double median(List<Double> values) {
    return values.stream().sorted().toList().get(values.size() / 2);
  }
}
