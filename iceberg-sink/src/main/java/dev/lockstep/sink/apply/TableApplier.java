package dev.lockstep.sink.apply;

import static java.util.Objects.requireNonNull;

import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.selection.TableLayout;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Mark;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Reset;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.copy.StagedCopy;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.lake.InitialDefaults;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.lake.TargetSchema;
import dev.lockstep.sink.part.Limits;
import dev.lockstep.sink.part.Parts;
import dev.lockstep.sink.part.Stores;
import dev.lockstep.sink.part.Workers;
import dev.lockstep.sink.targets.DivergedException;
import dev.lockstep.sink.targets.Layouts;
import dev.lockstep.sink.targets.LostSnapshots;
import dev.lockstep.sink.targets.SnapshotPosition;
import dev.lockstep.sink.targets.TargetFile;
import dev.lockstep.sink.targets.TargetFiles;
import dev.lockstep.sink.targets.Targets;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** Brings one target up to a batch, in one commit. */
public final class TableApplier {
  private final Lake lake;
  private final Targets targets;
  private final Changelogs changelogs;
  private final Workers workers;
  private final Limits limits;

  public TableApplier(Lake lake, Workers workers, Limits limits) {
    this.workers = workers;
    this.limits = limits;
    this.lake = lake;
    this.targets = new Targets(lake);
    this.changelogs = new Changelogs(lake);
  }

  /**
   * Returns where the target then stands, or nothing if it was already past the batch. If another
   * tool commits to it meanwhile, positions may have moved, and the work is done again.
   *
   * @param name the target's name as the last round recorded it
   * @param erasing whether values must leave the lake in time. Then no default goes into the
   *     schema, which every manifest and metadata file repeats.
   * @param notBefore the earliest time for the commit
   * @throws DivergedException if only a new copy can make the target right
   */
  public Optional<AppliedTable> apply(
      Batch batch,
      MirroredTable table,
      @Nullable LakeName name,
      TableLayout layout,
      boolean erasing,
      Instant notBefore) {
    return TableEdit.retrying(
        () -> {
          Table target = targets.open(table.id(), name, layout);
          Targets.Position from = Targets.position(target);
          Mark mark = batch.mark(table);
          if (from.mark().batch() > mark.batch()) {
            return Optional.empty();
          }
          TableEdit edit = new TableEdit(target);
          Table changelog = changelogs.rollForward(batch, table);
          if (!from.mark().equals(mark)
              || !layout.equals(Layouts.of(target))
              || SnapshotPosition.of(target.currentSnapshot()).isEmpty()
              || !schema(table, edit, erasing).sameSchema(target.schema())) {
            stage(edit, target, changelog, batch, table, layout, erasing);
            Failpoint.TARGET_WRITTEN.reach();
            Threads.sleepUntil(notBefore);
          }
          Layouts.stageComment(edit, layout, table.comments().get(0));
          long snapshot = targets.pin(edit);
          edit.commit();
          Failpoint.TARGET_COMMITTED.reach();
          discardInstalledCopies(table);
          return Optional.of(
              new AppliedTable(
                  table.id(),
                  name,
                  mark,
                  batch.end().sequence(),
                  snapshot,
                  table.shape(),
                  null,
                  List.of(),
                  table.traits()));
        });
  }

  private void stage(
      TableEdit edit,
      Table target,
      Table changelog,
      Batch batch,
      MirroredTable table,
      TableLayout layout,
      boolean erasing) {
    Targets.Position from = start(target, table);
    Resets resets = Resets.of(table, from);
    Changes changes = changes(changelog, batch, table, from, resets);
    if (resets.copiesEverything()) {
      LostSnapshots.remove(edit);
    } else {
      LostSnapshots.requireManifestList(target);
    }
    SnapshotPosition to = position(batch, table, resets, target);
    TargetFiles files = new TargetFiles(target, edit.metadata().currentSnapshot());
    Layouts.stageFormat(edit, layout);
    Schema schema = schema(table, edit, erasing);
    Layouts.stage(edit, schema, layout);
    Parts parts = new Parts(new Stores(target.io(), changelog.io()), workers, limits, edit.table());
    Replay replay =
        new Replay(table.shape(), table.source().partitioned(), files, edit.table(), parts);
    parts.writeFor(
        edit,
        () -> {
          replay.run(from.version(), resets, changes, StagedCopy.in(lake));
          if (layout.deletes() != Layouts.of(target).deletes()) {
            files.all().stream()
                .filter(TargetFile::hasDeleteFiles)
                .forEach(TargetFile::restateDeletes);
          }
          replay.layOut(Layouts.dropsAPartitionColumn(target, schema));
          files.stage(edit.table(), parts, to.summary());
        });
    Targets.setPosition(edit, to.position());
  }

  /**
   * A target that was rolled back is copied anew, but the rows of its kept partitions go on from
   * its snapshot.
   */
  private static Targets.Position start(Table target, MirroredTable table) {
    Targets.Position position = Targets.position(target);
    boolean keepsRows =
        table.resets().stream()
            .anyMatch(reset -> reset.copy() != null && !reset.spared().isEmpty());
    return position.equals(Targets.Position.START) && keepsRows
        ? SnapshotPosition.of(target.currentSnapshot())
            .map(SnapshotPosition::position)
            .orElse(position)
        : position;
  }

  private static SnapshotPosition position(
      Batch batch, MirroredTable table, Resets resets, Table target) {
    Instant before =
        SnapshotPosition.of(target.currentSnapshot())
            .map(SnapshotPosition::commitTime)
            .orElse(Instant.EPOCH);
    return new SnapshotPosition(
        new Targets.Position(batch.mark(table), batch.end().sequence(), table.shape().current()),
        SnapshotPosition.definition(table.id(), table.shape()),
        batch.end().commitTime(),
        resets.all().stream().anyMatch(reset -> reset.copy() != null)
            || !table.past().erasAfter(before).isEmpty());
  }

  private static Schema schema(MirroredTable table, TableEdit edit, boolean erasing) {
    Schema schema = TargetSchema.commented(table.shape(), table.comments());
    boolean takesNew = edit.metadata().formatVersion() >= TableEdit.FORMAT_3 && !erasing;
    return InitialDefaults.forTarget(schema, table.shape(), edit.metadata().schema(), takesNew);
  }

  /** A staged copy's record holds the bounds of its values, which must not outlast the rows. */
  private void discardInstalledCopies(MirroredTable table) {
    StagedCopy.in(lake)
        .deleteAll(
            table.resets().stream()
                .map(Reset::copy)
                .filter(Objects::nonNull)
                .map(Reset.Copy::id)
                .toList());
  }

  private static Changes changes(
      Table changelog, Batch batch, MirroredTable table, Targets.Position from, Resets resets) {
    long after = Math.max(from.mark().batch(), resets.copiedBatch());
    long upTo = batch.number();
    List<DataFile> files = Changelogs.files(changelog, after, upTo);
    if (batch.hasGap(table, from.mark())) {
      throw new DivergedException(requireNonNull(batch.totals(table.id()).loss()));
    }
    if (!resets.copiesEverything()) {
      if (from.equals(Targets.Position.START)) {
        throw new DivergedException("its target is gone");
      }
      long[] found = {0};
      Predicate<DataFile> inside =
          file ->
              FileStatistics.lowest(file, ChangelogSchema.BATCH) > after
                  && FileStatistics.highest(file, ChangelogSchema.BATCH) <= upTo;
      files.stream().filter(inside).forEach(file -> found[0] += file.recordCount());
      new Changes(changelog.io(), files, Changes.Filter.ofBatches(after, upTo, List.of()))
          .read(List.of(), inside.negate(), (file, row) -> found[0]++);
      long expected = batch.mark(table).total() - from.mark().total();
      if (found[0] != expected) {
        throw new DivergedException(
            "its changelog has " + found[0] + " of the " + expected + " changes to apply");
      }
    }
    return new Changes(changelog.io(), files, Changes.Filter.ofBatches(after, upTo, resets.all()));
  }
}
