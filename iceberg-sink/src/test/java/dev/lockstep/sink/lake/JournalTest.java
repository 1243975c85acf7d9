package dev.lockstep.sink.lake;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.ChangelogTotals;
import dev.lockstep.core.state.Round;
import dev.lockstep.core.state.SourceHistory;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JournalTest {
  private static final int TABLES = 150;

  @TempDir Path folder;

  @Test
  void findsADocumentByItsTimeInFilesThatAnotherToolHasMerged() {
    try (Lake lake = Lake.open(new LakeSettings("m", "", folder, Map.of(), "lockstep"))) {
      Instant afterSecond = Instant.EPOCH;
      for (int number = 1; number <= 3; number++) {
        afterSecond = Instant.now();
        lake.rounds().append(new Round(number, 0, List.of(), Set.of(), null, Map.of()), 0);
      }
      Table table = lake.load(lake.rounds().id());
      List<StructLike> rows = new ArrayList<>();
      RewriteFiles rewrite = table.newRewrite();
      for (FileScanTask task : ParquetFiles.plan(table, Expressions.alwaysTrue())) {
        ParquetFiles.read(table.io(), task.file(), table.schema(), rows::add);
        rewrite.deleteFile(task.file());
      }
      rewrite.addFile(ParquetFiles.write(table, rows)).commit();

      assertThat(lake.rounds().numberAt(afterSecond)).hasValue(2);
      assertThat(lake.rounds().numberAt(Instant.now())).hasValue(3);
    }
  }

  /** Batches change a few totals, many totals or the definitions, and are written by two jobs. */
  @Test
  void everyKeptBatchIsReadBackAsItWasWritten() {
    Random random = new Random(15);
    LakeSettings settings = new LakeSettings("m", "", folder, Map.of(), "lockstep");
    List<Batch> written = new ArrayList<>();
    Map<Integer, ChangelogTotals> totals = new TreeMap<>();
    int nextTableId = TABLES;
    try (Lake one = Lake.open(settings);
        Lake other = Lake.open(settings)) {
      for (int number = 0; number < 34; number++) {
        nextTableId += random.nextInt(15) == 0 ? 1 : 0;
        for (int i = random.nextInt(10) == 0 ? 2 * TABLES : 2; i > 0; i--) {
          totals.put(random.nextInt(TABLES), new ChangelogTotals(number, i, 0, 0, null));
        }
        Boundary end =
            new Boundary(
                number,
                number,
                new SourceHistory(1, "1", 1, 15),
                number,
                null,
                nextTableId,
                List.of(),
                0);
        written.add(
            new Batch(end, Instant.ofEpochSecond(number), Map.copyOf(totals), Map.of(), List.of()));
        (random.nextBoolean() ? one : other).batches().append(written.get(number), number - 2);

        try (Lake reader = Lake.open(settings)) {
          int oldest = Math.max(0, number - 2);
          assertThat(reader.batches().get(oldest)).contains(written.get(oldest));
          assertThat(reader.batches().latest()).contains(written.get(number));
        }
      }
      Table table = one.load(one.batches().id());
      List<String> rows = new ArrayList<>();
      ParquetFiles.plan(table, Expressions.alwaysTrue())
          .forEach(
              task ->
                  ParquetFiles.read(
                      table.io(),
                      task.file(),
                      table.schema(),
                      row -> rows.add(row.get(2, String.class))));
      assertThat(rows).hasSizeLessThanOrEqualTo(6).anyMatch(row -> row.contains("\"base\""));
      assertThat(table.snapshots()).hasSizeLessThanOrEqualTo(5);
    }
  }
}
