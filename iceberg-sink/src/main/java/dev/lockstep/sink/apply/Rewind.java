package dev.lockstep.sink.apply;

import dev.lockstep.core.selection.TableLayout;
import dev.lockstep.core.state.Reset;
import dev.lockstep.core.state.Shape;
import dev.lockstep.sink.copy.StagedCopy;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.InitialDefaults;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.lake.TargetSchema;
import dev.lockstep.sink.part.Limits;
import dev.lockstep.sink.part.OwnThread;
import dev.lockstep.sink.part.Parts;
import dev.lockstep.sink.part.Stores;
import dev.lockstep.sink.targets.Layouts;
import dev.lockstep.sink.targets.SnapshotPosition;
import dev.lockstep.sink.targets.TargetFiles;
import dev.lockstep.sink.targets.Targets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * Makes the files that a target had at an earlier change, by an apply that starts from a kept
 * snapshot and stops there.
 */
public final class Rewind {
  /** Starts the names of its files, which no apply will commit. */
  public static final String LABEL = "past-";

  private final Table table;
  private final Shape shape;
  private final Snapshot base;
  private final TargetFiles files;
  private final Parts parts;

  /**
   * @param table the target, or one with its files that writes new ones elsewhere
   * @param shape the table's as it was then
   */
  public Rewind(Table table, Table changelog, Shape shape, Snapshot base) {
    this.table = table;
    this.shape = shape;
    this.base = base;
    this.files = new TargetFiles(table, base);
    Stores stores = new Stores(table.io(), changelog.io());
    this.parts = new Parts(stores, new OwnThread(stores), Limits.USUAL, table, LABEL);
  }

  /** Writes what the changes up to a number make of the snapshot. */
  public void replay(
      Lake lake, Table changelog, List<DataFile> changes, long upTo, boolean partitioned) {
    Targets.Position from = SnapshotPosition.of(base).orElseThrow().position();
    Changes.Filter filter =
        new Changes.Filter(from.mark().batch(), Long.MAX_VALUE, Long.MIN_VALUE, upTo, 0, List.of());
    List<Reset> truncates = new ArrayList<>();
    new Changes(changelog.io(), changes, filter)
        .thatMayHold(ChangelogSchema.TRUNCATE)
        .read(
            List.of(),
            (file, row) -> {
              if (row.isTruncate()) {
                truncates.add(
                    new Reset(row.sequence(), row.leaf() == 0, Set.of(row.leaf()), null, Set.of()));
              }
            });
    truncates.sort(Comparator.comparingLong(Reset::sequence));
    Changes outlasting =
        new Changes(
            changelog.io(),
            changes,
            new Changes.Filter(
                filter.afterBatch(), Long.MAX_VALUE, Long.MIN_VALUE, upTo, 0, truncates));
    TableEdit edit = edit();
    Replay replay = new Replay(shape, partitioned, files, edit.table(), parts);
    parts.writeFor(
        edit,
        () -> {
          replay.run(from.version(), new Resets(truncates), outlasting, StagedCopy.in(lake));
          replay.layOut(Layouts.dropsAPartitionColumn(table, edit.metadata().schema()));
        });
  }

  /**
   * An edit of the table as it is now, whose current snapshot has those files. It is never
   * committed.
   */
  public TableEdit stage() {
    TableEdit edit = edit();
    files.stage(edit.table(), parts, Map.of());
    return edit;
  }

  /** Its files are neither partitioned nor sorted, as today's layout may name later columns. */
  private TableEdit edit() {
    TableEdit edit = new TableEdit(table);
    edit.change(builder -> builder.setBranchSnapshot(base.snapshotId(), SnapshotRef.MAIN_BRANCH));
    TableLayout layout = Layouts.of(table);
    Schema schema =
        InitialDefaults.forTarget(
            TargetSchema.of(shape, shape.current()),
            shape,
            SnapshotUtil.schemaFor(table, base.snapshotId()),
            false);
    Layouts.stage(
        edit, schema, new TableLayout(List.of(), List.of(), layout.properties(), layout.deletes()));
    return edit;
  }
}
