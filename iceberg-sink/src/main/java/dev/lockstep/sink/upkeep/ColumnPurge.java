package dev.lockstep.sink.upkeep;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Shape;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.targets.Targets;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * Deletes now the stored values of a table's columns that were dropped, left out or masked. The
 * apply that follows the request has rewritten the target and the history. This rewrites the
 * changelog, and deletes every earlier file of the three, whichever query may be reading it.
 */
public final class ColumnPurge {
  private static final String DONE_PROPERTY = "lockstep.purged";

  private ColumnPurge() {}

  /**
   * @param name the target's, as the last round recorded it
   */
  public static boolean isPending(Lake lake, MirroredTable table, @Nullable LakeName name) {
    return table.past().purge() != 0
        && new Targets(lake)
            .find(table.id(), name)
            .filter(
                target ->
                    PropertyUtil.propertyAsLong(target.properties(), DONE_PROPERTY, 0)
                        < table.past().purge())
            .isPresent();
  }

  /** Whether the table has asked for one, and its views name no snapshot from before. */
  public static boolean isReady(MirroredTable table, @Nullable AppliedTable applied) {
    return table.past().purge() != 0
        && applied != null
        && applied.sequence() >= table.past().purge()
        && applied.earlier().isEmpty();
  }

  static void rewriteChangelog(Table changelog, Shape shape) {
    Set<Integer> living =
        shape.columnsAt(shape.current()).stream().map(Column::origin).collect(toSet());
    List<Column> kept =
        shape.columns().stream().filter(column -> living.contains(column.origin())).toList();
    List<List<DataFile>> files =
        Changelogs.files(changelog, 0, Long.MAX_VALUE).stream()
            .filter(
                file -> FileStatistics.highest(file, ChangelogSchema.VERSION) <= shape.current())
            .filter(
                file ->
                    shape.columns().stream()
                        .anyMatch(
                            column -> !living.contains(column.origin()) && mayHold(file, column)))
            .map(List::of)
            .toList();
    LogUpkeep.merge(
        changelog,
        files,
        ChangelogSchema.of(kept),
        () ->
            Changelogs.open(
                ParquetFiles.newFile(changelog, ""), kept, shape.version(shape.current()).key()));
    TableEdit.retrying(
        () -> {
          changelog.refresh();
          TableEdit edit = new TableEdit(changelog);
          Erasure.forgetRemovedFiles(edit.table());
          edit.commit();
          return edit;
        });
    changelog.refresh();
  }

  private static boolean mayHold(DataFile file, Column column) {
    return FileStatistics.lowest(file, ChangelogSchema.VERSION) < column.until()
        && FileStatistics.highest(file, ChangelogSchema.VERSION) >= column.since();
  }

  static void markDone(Table target, MirroredTable table) {
    target.updateProperties().set(DONE_PROPERTY, Long.toString(table.past().purge())).commit();
  }
}
