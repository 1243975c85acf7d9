package dev.lockstep.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.ParquetFiles;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * Finds installed copies by the changelogs' C rows. The job mends a wrong target with a new copy,
 * so a lake that equals its source proves little unless the copies are counted too.
 */
final class Copies {
  private static final Schema COLUMNS =
      new Schema(
          ChangelogSchema.SEQUENCE,
          ChangelogSchema.OPERATION,
          ChangelogSchema.UPDATE,
          ChangelogSchema.LEAF,
          ChangelogSchema.COMMIT_LSN);

  /**
   * A C row.
   *
   * @param copied false if it only tells a feed's consumers to load the table afresh
   * @param leaf null for the whole table
   * @param commit the same in the rows that one copy gives to several partitions
   */
  record Reload(long sequence, boolean copied, @Nullable Long leaf, long commit) {}

  /** By table id, the sequence number of the last copy that has been checked. */
  private final Map<Integer, Long> checked = new HashMap<>();

  private final Map<Integer, Set<Long>> knownLeaves = new HashMap<>();

  static List<Reload> reloads(Lake lake, int table) {
    List<Reload> reloads = new ArrayList<>();
    Table changelog = lake.find(lake.changelogId(table)).orElseThrow();
    for (DataFile file : Changelogs.files(changelog, 0, Long.MAX_VALUE)) {
      // Some tests delete a changelog's files.
      if (changelog.io().newInputFile(file.location()).exists()) {
        ParquetFiles.read(
            changelog.io(),
            file,
            COLUMNS,
            row -> {
              if (ChangelogSchema.COPY.equals(row.get(1, String.class))) {
                boolean copied = !row.get(2, Boolean.class);
                reloads.add(
                    new Reload(
                        row.get(0, Long.class),
                        copied,
                        row.get(3, Long.class),
                        row.get(4, Long.class)));
              }
            });
      }
    }
    reloads.sort(Comparator.comparingLong(Reload::sequence));
    return reloads;
  }

  /** Judges the copies since the last call. A table's first, and a new partition's, are free. */
  void assertAtMost(int expected, Lake lake, MirroredTable table) {
    long last = checked.getOrDefault(table.id(), -1L);
    boolean first = last < 0;
    Set<Long> leaves = new HashSet<>(knownLeaves.getOrDefault(table.id(), Set.of()));
    Set<Long> repeated = new HashSet<>();
    for (Reload reload : reloads(lake, table.id())) {
      if (reload.copied() && reload.sequence() > last) {
        boolean newPartition = reload.leaf() != null && leaves.add(reload.leaf());
        if (!first && !newPartition) {
          repeated.add(reload.commit());
        }
        first = false;
        last = reload.sequence();
      }
    }
    checked.put(table.id(), Math.max(last, 0));
    knownLeaves.put(table.id(), table.leaves());
    assertThat(repeated)
        .as(
            "the commits of new copies of %s, against those declared with expectCopies",
            table.name())
        .hasSizeLessThanOrEqualTo(expected);
  }
}
