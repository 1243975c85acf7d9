package dev.lockstep.branch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.branch.report.Merge;
import dev.lockstep.branch.report.Status;
import dev.lockstep.branch.report.Strategy;
import dev.lockstep.testkit.TestDatabase;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Random changes and merges in both directions must equal a three-way merge of the full tables,
 * whose base is the source as the last merge found it. {@code -Dseed} and {@code -Drounds} vary the
 * run.
 */
@Tag("faults")
class ThreeWayMergeTest {
  private static final int KEYS = 24;
  private static final long SEED = Long.getLong("seed", 1);

  private final Random random = new Random(SEED);

  @Test
  void mergesEqualAThreeWayMergeOfTheFullTables(@TempDir Path folder) throws SQLException {
    String schema =
        "CREATE TABLE t (id int PRIMARY KEY, a int, b text, c numeric(4,1)); INSERT INTO t SELECT g, 0, '0', 0 FROM generate_series(0, 15) g";
    try (TestBranches both = new TestBranches(folder, schema)) {
      Map<String, List<@Nullable String>> base = table(both.main);
      Set<Status> seen = new HashSet<>();
      for (int round = 0; round < Integer.getInteger("rounds", 12); round++) {
        change(both.main);
        change(both.dev);
        boolean up = random.nextBoolean();
        Strategy strategy =
            List.of(Strategy.FAIL, Strategy.OURS, Strategy.THEIRS).get(random.nextInt(3));
        TestDatabase target = up ? both.main : both.dev;
        Map<String, List<@Nullable String>> theirs = table(up ? both.dev : both.main);
        Map<String, List<@Nullable String>> ours = table(target);
        Map<String, List<@Nullable String>> preferOurs = merge(base, ours, theirs);
        Map<String, List<@Nullable String>> preferTheirs = merge(base, theirs, ours);
        boolean fails = strategy == Strategy.FAIL && !preferOurs.equals(preferTheirs);

        Merge merge = up ? both.up(strategy) : both.down(strategy);

        String context = "seed " + SEED + ", round " + round + ": " + merge;
        assertThat(merge.status()).as(context).isEqualTo(fails ? Status.FAILED : Status.APPLIED);
        assertThat(table(target))
            .as(context)
            .isEqualTo(fails ? ours : strategy == Strategy.THEIRS ? preferTheirs : preferOurs);
        base = fails ? base : theirs;
        seen.add(merge.status());
      }
      assertThat(seen).contains(Status.APPLIED);
    }
  }

  /** Few keys and few values, so that the sides often meet, agree, and undo their own changes. */
  private void change(TestDatabase database) {
    String[] statements = new String[random.nextInt(12)];
    Arrays.setAll(
        statements,
        i -> {
          int key = random.nextInt(KEYS);
          String value = random.nextInt(5) == 0 ? "NULL" : "'" + random.nextInt(3) + "'";
          return switch (random.nextInt(8)) {
            case 0 -> "DELETE FROM t WHERE id = " + key;
            case 1, 2 ->
                "INSERT INTO t VALUES (%d, %s, '0', 0) ON CONFLICT DO NOTHING"
                    .formatted(key, value);
            case 3 ->
                "UPDATE t SET id = %d WHERE id = %d AND NOT EXISTS (SELECT FROM t WHERE id = %1$d)"
                    .formatted(key, random.nextInt(KEYS));
            default ->
                "UPDATE t SET %s = %s WHERE id BETWEEN %d AND %3$d + 2"
                    .formatted("abc".charAt(random.nextInt(3)), value, key);
          };
        });
    database.execute(statements);
  }

  private static Map<String, List<@Nullable String>> table(TestDatabase database) {
    return database.query("TABLE t").stream()
        .collect(Collectors.toMap(row -> String.valueOf(row.get(0)), row -> row));
  }

  private static Map<String, List<@Nullable String>> merge(
      Map<String, List<@Nullable String>> base,
      Map<String, List<@Nullable String>> winner,
      Map<String, List<@Nullable String>> loser) {
    Map<String, List<@Nullable String>> merged = new HashMap<>();
    for (int id = 0; id < KEYS; id++) {
      String key = Integer.toString(id);
      List<@Nullable String> old = base.get(key);
      List<@Nullable String> first = winner.get(key);
      List<@Nullable String> second = loser.get(key);
      List<@Nullable String> row = Objects.equals(first, old) ? second : first;
      if (old != null && first != null && second != null) {
        row = new ArrayList<>();
        for (int column = 0; column < old.size(); column++) {
          row.add(
              (Objects.equals(first.get(column), old.get(column)) ? second : first).get(column));
        }
      }
      if (row != null) {
        merged.put(key, row);
      }
    }
    return merged;
  }
}
