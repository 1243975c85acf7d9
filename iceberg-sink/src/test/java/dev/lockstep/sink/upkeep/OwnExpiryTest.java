package dev.lockstep.sink.upkeep;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.retention.Lifetimes;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.SourceHistory;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.Housekeeping;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.lake.TableFolder;
import dev.lockstep.sink.parquet.FileSettings;
import dev.lockstep.sink.parquet.Row;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.FileInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OwnExpiryTest {
  private static final Schema SCHEMA = new Schema(ChangelogSchema.BATCH);
  private static final Lifetimes LIFETIMES =
      new Lifetimes(Duration.ofDays(1), Duration.ofSeconds(1), null);

  /** The files that a query would read, had it begun at any time up to this one. */
  private record Superseded(Instant at, List<String> files) {}

  @TempDir Path folder;

  @Test
  void keepsAllThatARunningQueryMayReadAndThenNothing() {
    Housekeeping housekeeping = new Housekeeping(false, LIFETIMES.snapshotSpacing());
    try (Lake lake =
        Lake.open(new LakeSettings("m", "", folder, Map.of(), "lockstep", housekeeping))) {
      Table log = lake.findOrCreate(lake.changelogId(1), SCHEMA, lake.ownership());
      Random random = new Random(15);
      List<Superseded> past = new ArrayList<>();
      // Some files are written long before their batch is committed.
      Deque<DataFile> ahead = new ArrayDeque<>();
      long batch = 0;
      while (batch < 40 || past.get(0).at().plusSeconds(3).isAfter(Instant.now())) {
        batch++;
        while (ahead.size() < 30) {
          long own = batch + ahead.size();
          ahead.add(
              ParquetFiles.write(
                  new FileSettings(ParquetFiles.newFile(log, Changelogs.labelOf(own)), SCHEMA),
                  List.of(Row.of(own))));
        }
        past.add(new Superseded(Instant.now(), held(log)));
        commit(lake, log, ahead.remove(), random.nextInt(3) == 0);
        lake.batches().append(batch(batch), batch);
        if (random.nextInt(4) == 0) {
          new OwnExpiry(lake, LIFETIMES).run(log, true);
          Instant horizon = Instant.now().minus(LIFETIMES.queryAge());
          past.stream()
              .filter(state -> state.at().isAfter(horizon))
              .flatMap(state -> state.files().stream())
              .distinct()
              .forEach(file -> assertThat(LocalFileIO.path(file)).exists());
          assertThat(log.snapshots()).hasSizeLessThanOrEqualTo(11);
        }
      }

      Threads.sleep(LIFETIMES.queryAge().multipliedBy(2));
      new OwnExpiry(lake, LIFETIMES).run(log, false);

      List<String> needed = held(log);
      ahead.forEach(file -> needed.add(file.location()));
      assertThat(TableFolder.of(log).list(log.io()))
          .map(FileInfo::location)
          .filteredOn(file -> !file.endsWith(".json"))
          .containsExactlyInAnyOrderElementsOf(needed);
    }
  }

  private static void commit(Lake lake, Table log, DataFile file, boolean replaces) {
    TableEdit edit = new TableEdit(log);
    OverwriteFiles overwrite = edit.table().newOverwrite().addFile(file);
    if (replaces) {
      overwrite.overwriteByRowFilter(Expressions.alwaysTrue());
    }
    overwrite.commit();
    lake.housekeeping().commitThinned(edit);
  }

  private static List<String> held(Table log) {
    List<String> files = new ArrayList<>();
    Orphans.forEachFile(log, Stream.ofNullable(log.currentSnapshot()).toList(), files::add);
    return files;
  }

  private static Batch batch(long number) {
    Boundary end =
        new Boundary(number, 0, new SourceHistory(1, "1", 1, 15), number, null, 1, List.of(), 0);
    return new Batch(end, Instant.EPOCH, Map.of(), Map.of(), List.of());
  }
}
