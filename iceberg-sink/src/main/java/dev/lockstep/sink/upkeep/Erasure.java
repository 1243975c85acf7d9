package dev.lockstep.sink.upkeep;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Round;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.state.TableStatus;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Housekeeping;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.targets.TargetFiles;
import dev.lockstep.sink.targets.Targets;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.parquet.ParquetUtil;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What erasing a row takes beyond rewriting its file, and what stands in the way of it. */
public final class Erasure {
  private static final Logger LOG = LoggerFactory.getLogger(Erasure.class);

  /** No file of the target has a column that ended at this table version or before. */
  private static final String ERASED_PROPERTY = "lockstep.erased-version";

  private Erasure() {}

  /** Refuses a catalog under which no file would be deleted, as one of its tables shows. */
  public static void requireDeletes(Table table) {
    if (!Housekeeping.allowsExpiry(table)) {
      throw LockstepException.refused(
          "the catalog sets gc.enabled to false, so nothing would be erased",
          "remove erase-within, or use a catalog that lets clients delete");
    } else if (Housekeeping.skipsDeletes(table)) {
      throw LockstepException.refused(
          "the catalog sets s3.delete-enabled to false, so nothing would be erased",
          "remove erase-within, or turn that off: in Lakekeeper it is push-s3-delete-disabled");
    }
  }

  /**
   * Keeps for {@link #obstacles} why a table's last rewrite failed, or that it did not. The apply
   * before it has been committed, so trouble with this note is only logged.
   */
  public static void report(Lake lake, int table, @Nullable String failure) {
    try {
      if (failure == null) {
        failures(lake).delete(table);
      } else {
        failures(lake).put(table, failure);
      }
    } catch (RuntimeException e) {
      Threads.throwIfInterrupted();
      LOG.warn("{}", lake.settings().failure("cannot note how an erasure ended", e).summary());
    }
  }

  private static Documents<String> failures(Lake lake) {
    return new Documents<>(lake, "unerased", String.class);
  }

  /** One line for each thing that keeps deleted rows beyond their time, for as long as it lasts. */
  public static List<String> obstacles(Lake lake, Batch batch, Round round) {
    List<String> lines = new ArrayList<>();
    new TreeMap<>(new Leases(lake).all())
        .forEach(
            (name, first) -> lines.add(name + " keeps the changes from batch " + first + " on"));
    for (TableStatus table : TableStatus.of(batch, round)) {
      if (table.state() == TableStatus.State.LIVE) {
        failures(lake).get(table.table().id()).ifPresent(lines::add);
      } else {
        lines.add(table.table().name() + " is in state " + table.state() + ", and keeps its rows");
      }
    }

    Stream.concat(
            round.tables().stream()
                .map(AppliedTable::name)
                .filter(Objects::nonNull)
                .map(LakeName::target),
            lake.internalTables().stream())
        .flatMap(id -> lake.find(id).stream())
        .forEach(
            stored ->
                usersReferences(stored)
                    .forEach(
                        reference ->
                            lines.add(reference + " keeps a snapshot of " + stored.name())));
    return lines;
  }

  /**
   * Whether the snapshot that a target's views name may have a trace of a deleted row or column.
   */
  public static boolean isDue(Lake lake, AppliedTable table) {
    try {
      return new Targets(lake)
          .find(table.id(), table.name())
          .filter(
              target ->
                  target.currentSnapshot().snapshotId() != table.snapshotId()
                      || mayHaveEndedColumns(target, table.shape())
                      || listsRemovedDataFiles(target)
                      || listsRemovedDeleteFiles(target)
                      || new TargetFiles(target)
                          .all().stream().anyMatch(file -> file.deadRows() > 0))
          .isPresent();
    } catch (RuntimeException e) {
      Threads.throwIfInterrupted();
      return true; // Its apply will report the trouble, as that of this table alone.
    }
  }

  /** Whether a column was dropped, left out or retyped since the target's files were searched. */
  static boolean mayHaveEndedColumns(Table target, Shape shape) {
    int erased = PropertyUtil.propertyAsInt(target.properties(), ERASED_PROPERTY, 0);
    return shape.columns().stream().anyMatch(column -> column.until() > erased);
  }

  /** Asks the file itself, as a manifest lists only the columns that have statistics. */
  static boolean hasEndedColumns(Table target, DataFile file) {
    return ParquetUtil.fileMetrics(target.io().newInputFile(file), MetricsConfig.getDefault())
        .columnSizes()
        .keySet()
        .stream()
        .anyMatch(id -> target.schema().findField(id) == null);
  }

  /** A manifest repeats the schema, which in format 3 may have held an ended column's default. */
  static void finishErasingColumns(TableEdit edit, Shape shape) {
    if (edit.metadata().formatVersion() >= TableEdit.FORMAT_3) {
      edit.table().rewriteManifests().clusterBy(file -> 0).commit();
    }
    edit.setProperty(ERASED_PROPERTY, shape.current());
  }

  /** A table's tags and branches that are not Lockstep's, each as {@code the tag audit}. */
  static List<String> usersReferences(Table table) {
    return table.refs().entrySet().stream()
        .filter(
            reference ->
                !reference.getKey().equals(SnapshotRef.MAIN_BRANCH)
                    && !reference.getKey().startsWith(Targets.PIN_PREFIX))
        .map(
            reference ->
                (reference.getValue().isTag() ? "the tag " : "the branch ") + reference.getKey())
        .sorted()
        .toList();
  }

  /** Manifests go on listing removed files, with their partition and the bounds of each column. */
  public static void forgetRemovedFiles(Table table) {
    if (listsRemovedDeleteFiles(table)) {
      // Any commit leaves out a manifest that lists no live file.
      table.newAppend().commit();
    }
    if (listsRemovedDataFiles(table)) {
      table
          .rewriteManifests()
          .clusterBy(file -> 0)
          .rewriteIf(ManifestFile::hasDeletedFiles)
          .commit();
    }
  }

  private static boolean listsRemovedDataFiles(Table table) {
    Snapshot current = table.currentSnapshot();
    return current != null
        && current.dataManifests(table.io()).stream().anyMatch(ManifestFile::hasDeletedFiles);
  }

  private static boolean listsRemovedDeleteFiles(Table table) {
    Snapshot current = table.currentSnapshot();
    return current != null
        && current.deleteManifests(table.io()).stream()
            .anyMatch(manifest -> !manifest.hasAddedFiles() && !manifest.hasExistingFiles());
  }
}
