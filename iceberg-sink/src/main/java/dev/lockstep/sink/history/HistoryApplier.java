package dev.lockstep.sink.history;

import dev.lockstep.core.selection.DeleteMode;
import dev.lockstep.core.selection.TableLayout;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Mark;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Shape;
import dev.lockstep.sink.apply.Replay;
import dev.lockstep.sink.apply.Rewrite;
import dev.lockstep.sink.apply.TableForm;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.lake.TargetSchema;
import dev.lockstep.sink.part.Limits;
import dev.lockstep.sink.part.OwnThread;
import dev.lockstep.sink.part.Parts;
import dev.lockstep.sink.part.Stores;
import dev.lockstep.sink.targets.HistoryTables;
import dev.lockstep.sink.targets.Layouts;
import dev.lockstep.sink.targets.TargetFile;
import dev.lockstep.sink.targets.TargetFiles;
import dev.lockstep.sink.targets.Targets;
import dev.lockstep.sink.upkeep.Compaction;
import dev.lockstep.sink.upkeep.Erasure;
import dev.lockstep.sink.upkeep.TargetCompactor;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.DateTimeUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings a history table to where its target stands, in one commit of its own.
 *
 * <p>The changelog gives each version its time. Where it does not tell all, as after a copy, the
 * history's current rows are also compared with the target's, and those that differ get a version.
 */
public final class HistoryApplier {
  private static final Logger LOG = LoggerFactory.getLogger(HistoryApplier.class);

  /** From here a history can only go on by a comparison with its target. */
  private static final Mark BEFORE_ANY_CHANGELOG = new Mark(-1, 0, 0);

  private final Lake lake;
  private final Batch batch;
  private final MirroredTable table;
  private final AppliedTable applied;

  public HistoryApplier(Lake lake, Batch batch, MirroredTable table, AppliedTable applied) {
    this.lake = lake;
    this.batch = batch;
    this.table = table;
    this.applied = applied;
  }

  /**
   * @param erasesColumns whether to rewrite the files that have ended columns
   */
  public void apply(DeleteMode deletes, boolean erasesColumns) {
    if (standsStill() && !erasesColumns) {
      LOG.warn("{} has no key, so its history stands still", table.source().qualifiedName());
      return;
    }
    TableEdit.retrying(
        () -> {
          Table history = new HistoryTables(lake).open(table.id(), applied.name());
          TableEdit edit = new TableEdit(history);
          if (Targets.position(history).mark().batch() <= applied.mark().batch()) {
            stage(
                edit,
                history,
                new TableLayout(List.of(), List.of(), Map.of(), deletes),
                erasesColumns);
            edit.commit();
          }
          return edit;
        });
  }

  private boolean standsStill() {
    return !table.rules().history() || !table.shape().isKeyedAt(table.shape().current());
  }

  private void stage(TableEdit edit, Table history, TableLayout layout, boolean erasesColumns) {
    Targets.Position from = Targets.position(history);
    Shape shape = HistoryShape.of(table.shape());
    Layouts.stageFormat(edit, layout);
    Layouts.stage(edit, TargetSchema.commented(shape, table.comments()), layout);
    Layouts.stageComment(edit, layout, table.comments().get(0));
    TargetFiles files = new TargetFiles(history);
    Stores stores = Stores.ofTarget(history);
    Parts parts = new Parts(stores, new OwnThread(stores), Limits.USUAL, edit.table());
    Replay replay = new Replay(shape, table.source().partitioned(), files, edit.table(), parts);
    parts.writeFor(
        edit,
        () -> {
          merge(replay, from);
          TableForm form = replay.form(shape.current());
          List<List<TargetFile>> chosen =
              TargetCompactor.choose(
                  edit.table(),
                  files.all(),
                  Compaction.COMPACT,
                  erasesColumns,
                  HistoryShape::mayHoldCurrentRows);
          Rewrite.replace(chosen, files, form, form, replay.output(shape.current()), parts);
          replay.layOut(false);
          files.stage(edit.table(), parts, Map.of());
        });
    if (erasesColumns) {
      Erasure.forgetRemovedFiles(edit.table());
    }
    Targets.setPosition(
        edit,
        new Targets.Position(
            standsStill() ? BEFORE_ANY_CHANGELOG : applied.mark(),
            applied.sequence(),
            shape.current()));
  }

  private void merge(Replay replay, Targets.Position from) {
    Table changelog = new Changelogs(lake).findOrCreate(table.id());
    boolean isNew = from.equals(Targets.Position.START);
    boolean readsChanges = !isNew && Changelogs.trimmedUpTo(changelog) <= from.mark().batch();
    boolean complete = readsChanges;
    long endTime = DateTimeUtil.microsFromInstant(batch.end().commitTime());
    int last = table.shape().current();
    int first = isNew ? last : from.version();
    for (int version = first; version <= last; version++) {
      if (version > first) {
        replay.upgradeTo(version);
      }
      if (standsStill() || !table.shape().isKeyedAt(version)) {
        complete = false;
        continue;
      }
      try (HistoryMerge merge = new HistoryMerge(TableForm.of(table, version), replay)) {
        if (readsChanges) {
          complete &= merge.addChanges(changelog, from.mark().batch(), batch.number());
        }
        if (version == last && !complete) {
          Table target = new Targets(lake).find(table.id(), applied.name()).orElseThrow();
          merge.addFinalRows(
              new TargetFiles(target, target.snapshot(applied.snapshotId())), endTime);
        }
        merge.run(endTime);
      }
    }
  }
}
