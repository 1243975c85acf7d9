package dev.lockstep.branch;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Arrays;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Prints the time of a diff of 1,000 changes on tables of two sizes. Its name keeps it out of the
 * build; run it with {@code -Dtest=DiffBenchmark}.
 */
class DiffBenchmark {
  private static final int WARM_UP = 5;
  private static final int RUNS = 9;

  @ParameterizedTest
  @ValueSource(ints = {100_000, 1_000_000})
  void measure(int size, @TempDir Path folder) throws SQLException {
    String schema =
        "CREATE TABLE t (id int PRIMARY KEY, n int, note text); INSERT INTO t SELECT g, 0, md5(g::text) FROM generate_series(1, %d) g"
            .formatted(size);
    try (TestBranches both = new TestBranches(folder, schema)) {
      both.main.execute("UPDATE t SET n = 1 WHERE id % " + size / 500 + " = 0");
      both.dev.execute("UPDATE t SET n = 2 WHERE id % " + size / 500 + " = 1");
      long[] millis = new long[RUNS];
      for (int run = -WARM_UP; run < RUNS; run++) {
        long start = System.nanoTime();
        assertThat(both.branches.diff("dev", "main").rows()).hasSize(1_000);
        millis[Math.max(run, 0)] = (System.nanoTime() - start) / 1_000_000;
      }
      Arrays.sort(millis);
      System.out.printf(
          "| %,d rows | %d ms | %d to %d ms |%n",
          size, millis[RUNS / 2], millis[0], millis[RUNS - 1]);
    }
  }
}
