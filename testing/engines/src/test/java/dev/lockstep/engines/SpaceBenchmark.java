package dev.lockstep.engines;

import dev.lockstep.job.TestMirror;
import dev.lockstep.sink.lake.LocalFileIO;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.StreamSupport;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileInfo;

/**
 * The space that a week's retention adds to a table that is updated all day, with days of a few
 * seconds.
 */
final class SpaceBenchmark {
  private static final int ROWS = 200_000;
  private static final int DAYS = 11;
  private static final int RETAINED_DAYS = 7;
  private static final int SECONDS_A_DAY = 20;

  private SpaceBenchmark() {}

  public static void main(String[] arguments) throws IOException {
    int percent = Integer.parseInt(arguments[0]);
    Path folder = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "space");
    try (TestMirror mirror = new TestMirror(folder)) {
      String retention = "retention=" + RETAINED_DAYS * SECONDS_A_DAY + "s";
      Launcher launcher =
          new Launcher(
              mirror,
              folder,
              "2s",
              "capture-interval=1s",
              "visibility-delay=0s",
              "query-age=2s",
              retention);
      mirror.execute(CostBenchmark.ORDERS.formatted(ROWS));
      launcher.run("sync");
      Table target = mirror.lake().load(TableIdentifier.of("public", "orders"));
      Table changelog = mirror.lake().load(mirror.lake().changelogId(1));
      double copied = dataBytes(target);
      System.out.printf("first copy: %.1f MB%n", copied / 1e6);
      Process job = launcher.start("run");
      try {
        for (int day = 1; day <= DAYS; day++) {
          updateForADay(mirror, ROWS / 100 * percent);
          target.refresh();
          double current =
              Long.parseLong(
                  target.currentSnapshot().summary().get(SnapshotSummary.TOTAL_FILE_SIZE_PROP));
          System.out.printf(
              "day %2d, in first copies: current snapshot %.2f, earlier snapshots %.2f, changelog %.2f%n",
              day,
              current / copied,
              (dataBytes(target) - current) / copied,
              dataBytes(changelog) / copied);
        }
      } finally {
        job.destroy();
        job.onExit().join();
      }
    }
    System.exit(0);
  }

  private static void updateForADay(TestMirror mirror, int rows) {
    long start = System.nanoTime();
    for (int second = 1; second <= SECONDS_A_DAY; second++) {
      mirror.execute(
          "UPDATE orders SET amount = amount + 1 WHERE id = ANY (ARRAY(SELECT ceil(random() * %s)::bigint FROM generate_series(1, %s)))"
              .formatted(ROWS, rows / SECONDS_A_DAY));
      LockSupport.parkNanos(start + second * 1_000_000_000L - System.nanoTime());
    }
  }

  private static long dataBytes(Table table) {
    return StreamSupport.stream(new LocalFileIO().listPrefix(table.location()).spliterator(), false)
        .filter(file -> file.location().endsWith(".parquet"))
        .mapToLong(FileInfo::size)
        .sum();
  }
}
