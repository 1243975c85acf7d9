package dev.lockstep.sink.upkeep;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.retention.Lifetimes;
import dev.lockstep.core.state.Batch;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.lake.Housekeeping;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.lake.TableFolder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Expires the history of one of the mirror's own tables, of which {@link Housekeeping} has left
 * only a few snapshots.
 *
 * <p>Iceberg's expiry deletes what the expired snapshots hold, and would miss the files that came
 * and went between two of them. So this goes by the snapshot that was current when the oldest
 * running query may have begun. A file that had been committed by then, and that neither this
 * snapshot nor a later one holds, had also been removed by then.
 */
final class OwnExpiry {
  private static final Logger LOG = LoggerFactory.getLogger(OwnExpiry.class);

  private final Lake lake;
  private final Lifetimes lifetimes;

  OwnExpiry(Lake lake, Lifetimes lifetimes) {
    this.lake = lake;
    this.lifetimes = lifetimes;
  }

  /**
   * @param sweep whether to look for files even if no snapshot expires
   */
  void run(Table table, boolean sweep) {
    Instant horizon = lake.housekeeping().startOfPeriod(Instant.now().minus(lifetimes.queryAge()));
    // A merge is committed some time after it is written, and the store's clock may be behind ours.
    run(
        table,
        Snapshots.currentAt(table, horizon).orElse(null),
        horizon.minus(lifetimes.interval()),
        sweep);
  }

  /**
   * Keeps only the current snapshot, whichever query may be reading another.
   *
   * @param isMerged whether another task may be merging its files
   */
  void runNow(Table table, boolean isMerged) {
    run(
        table,
        table.currentSnapshot(),
        isMerged ? Instant.now().minus(lifetimes.interval()) : Instant.MAX,
        true);
  }

  private void run(Table table, @Nullable Snapshot oldest, Instant merged, boolean sweep) {
    if (oldest == null || !Housekeeping.allowsExpiry(table)) {
      return;
    }
    List<Snapshot> expired = Snapshots.unreferencedBefore(table, oldest);
    boolean deletes = lake.housekeeping().cleans(table) && (sweep || !expired.isEmpty());
    List<String> suspects = new ArrayList<>();
    if (deletes) {
      suspects.addAll(
          Orphans.settled(table, oldest.sequenceNumber(), settledAt(table, oldest, merged)));
      addFilesOf(table, expired, suspects);
    }
    if (!expired.isEmpty()) {
      TableEdit.retrying(
          () -> {
            // A commit may have thinned some of them out meanwhile.
            table.refresh();
            TableEdit edit = new TableEdit(table);
            List<Snapshot> left =
                expired.stream()
                    .filter(old -> edit.metadata().snapshot(old.snapshotId()) != null)
                    .toList();
            edit.change(builder -> builder.removeSnapshots(left));
            edit.commit();
            return edit;
          });
    }
    if (deletes) {
      Orphans.delete(lake, table, suspects);
    }
  }

  private Predicate<FileInfo> settledAt(Table table, Snapshot oldest, Instant merged) {
    // In this order, the table has every file of that batch or an earlier one that is not pending.
    Batch latest = lake.batches().latest().orElseThrow();
    table.refresh();
    long batch =
        oldest.snapshotId() == table.currentSnapshot().snapshotId()
            ? latest.number()
            : lastBatchIn(table, oldest);
    // The latest batch lists every file that is committed and has yet to be appended.
    Set<String> pending =
        Stream.concat(
                latest.files().values().stream().flatMap(List::stream), latest.history().stream())
            .map(file -> TableFolder.name(FileStatistics.fromJson(file).location()))
            .collect(toSet());
    return file -> {
      long own = Changelogs.batchOf(file.location());
      return !pending.contains(TableFolder.name(file.location()))
          && (own == 0
              ? Instant.ofEpochMilli(file.createdAtMillis()).isBefore(merged)
              : own <= Math.min(batch, latest.number()));
    };
  }

  /** Changelogs and {@code ddl_history} have the batch under the same field id. */
  private static long lastBatchIn(Table table, Snapshot snapshot) {
    Types.NestedField field = table.schema().findField(ChangelogSchema.BATCH.fieldId());
    long[] last = {0};
    if (field.name().endsWith("batch")) {
      ParquetFiles.forEach(
          table
              .newScan()
              .useSnapshot(snapshot.snapshotId())
              .includeColumnStats(List.of(field.name()))
              .planFiles(),
          task -> last[0] = Math.max(last[0], FileStatistics.highest(task.file(), field)));
    }
    return last[0];
  }

  /** Finds the files of other tools too, and needs no listing. */
  private static void addFilesOf(Table table, List<Snapshot> snapshots, List<String> files) {
    try {
      Orphans.forEachFile(table, snapshots, files::add);
    } catch (NotFoundException e) {
      LOG.debug("an expiring snapshot of {} has lost a file", table.name(), e);
    }
  }
}
