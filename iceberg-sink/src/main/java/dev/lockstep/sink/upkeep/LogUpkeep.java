package dev.lockstep.sink.upkeep;

import dev.lockstep.core.retention.Lifetimes;
import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Shape;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.TableEdit;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.util.DateTimeUtil;

/** Trims and compacts one changelog, beside the commits that append to it. */
final class LogUpkeep {
  /**
   * Files are merged within this share of the retention, so that they can still be trimmed whole.
   */
  private static final int PERIODS = 8;

  private final Lifetimes lifetimes;
  private final MirroredTable table;
  private final Table changelog;

  LogUpkeep(Lifetimes lifetimes, MirroredTable table, Table changelog) {

    this.lifetimes = lifetimes;
    this.table = table;
    this.changelog = changelog;
  }

  boolean hasExpiredFiles() {
    return within(Long.MAX_VALUE).stream().anyMatch(this::isExpired);
  }

  private boolean isExpired(DataFile file) {
    return FileStatistics.highest(file, ChangelogSchema.COMMIT_TIME)
        < DateTimeUtil.microsFromInstant(Instant.now().minus(lifetimes.retention()));
  }

  /** Removes the files that are past retention and hold no batch after {@code upTo}. */
  void trim(long upTo) {

    TableEdit.retrying(
        () -> {
          changelog.refresh();
          TableEdit edit = new TableEdit(changelog);
          List<DataFile> old = within(upTo).stream().filter(this::isExpired).toList();
          if (!old.isEmpty()) {
            long last =
                old.stream()
                    .mapToLong(LogUpkeep::lastBatch)
                    .reduce(Changelogs.trimmedUpTo(changelog), Math::max);
            List<DataFile> replaced =
                Stream.concat(old.stream(), TrimMarker.in(changelog).stream()).toList();
            OverwriteFiles overwrite = edit.table().newOverwrite();
            replaced.forEach(overwrite::deleteFile);
            overwrite.addFile(TrimMarker.write(edit.newFile(), last, replaced)).commit();
            edit.setProperty(Changelogs.TRIMMED_PROPERTY, last);
            edit.setProperty(
                Changelogs.TRIMMED_LSN_PROPERTY,
                old.stream()
                    .mapToLong(file -> FileStatistics.highest(file, ChangelogSchema.COMMIT_LSN))
                    .reduce(Changelogs.trimmedLsn(changelog), Math::max));
            if (lifetimes.erasePeriod() != null) {
              Erasure.forgetRemovedFiles(edit.table());
            }
            Failpoint.CHANGELOG_TRIMMED.reach();
            edit.commit();
          }
          return edit;
        });
  }

  /**
   * Merges small files, but none that live views still read with one that they do not.
   *
   * @param known the batch at which the table had its shape; later files may have more columns
   */
  void compact(long known, long applied) {
    long period = Math.max(1, lifetimes.retention().toMillis() * 1000 / PERIODS);
    Shape shape = table.shape();
    merge(
        changelog,
        SmallFiles.groups(
            within(known),
            file -> file,
            file ->
                List.of(
                    lastBatch(file) <= applied,
                    FileStatistics.lowest(file, ChangelogSchema.COMMIT_TIME) / period)),
        ChangelogSchema.of(shape.columns()),
        () ->
            Changelogs.open(
                ParquetFiles.newFile(changelog, ""),
                shape.columns(),
                shape.version(shape.current()).key()));
  }

  /** Replaces each group of files of an append-only table by one. */
  static void merge(
      Table log,
      List<List<DataFile>> groups,
      Schema schema,
      Supplier<DataWriter<StructLike>> newFile) {
    if (groups.isEmpty()) {
      return;
    }

    List<DataFile> merged = new ArrayList<>();
    for (List<DataFile> group : groups) {
      DataWriter<StructLike> writer = newFile.get();
      group.forEach(file -> ParquetFiles.read(log.io(), file, schema, writer::write));
      merged.add(ParquetFiles.finish(writer));
    }
    Failpoint.CHANGELOG_COMPACTED.reach();
    TableEdit.retrying(
        () -> {
          log.refresh();
          TableEdit edit = new TableEdit(log);
          // It fails if one of the files has gone, and nothing else can concern an append-only
          // table.
          RewriteFiles rewrite =
              edit.table()
                  .newRewrite()
                  .validateFromSnapshot(edit.metadata().currentSnapshot().snapshotId());
          groups.forEach(group -> group.forEach(rewrite::deleteFile));
          merged.forEach(rewrite::addFile);
          rewrite.commit();
          edit.commit();
          return edit;
        });
  }

  private List<DataFile> within(long batch) {
    return Changelogs.files(changelog, 0, batch).stream()
        .filter(file -> lastBatch(file) <= batch)
        .toList();
  }

  private static long lastBatch(DataFile file) {
    return FileStatistics.highest(file, ChangelogSchema.BATCH);
  }
}
