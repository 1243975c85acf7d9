package dev.lockstep.sink.apply;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.core.selection.DeleteMode;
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
import dev.lockstep.sink.targets.TargetFile;
import dev.lockstep.sink.targets.TargetFiles;
import dev.lockstep.sink.targets.TargetOutput;
import dev.lockstep.sink.targets.Targets;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * Brings one target up to a batch, in one commit.
 *
 * <p>It walks the table's versions in order. At each it upgrades the rows so far, adds the copies
 * made at that version, and merges that version's changes, whose deletes go by that version's key.
 */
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
   * @throws DivergedException if only a new copy can make the target right
   */
  public Optional<AppliedTable> apply(
      Batch batch,
      MirroredTable table,
      @Nullable LakeName name,
      TableLayout layout,
      boolean erasing) {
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
          if (!from.mark().equals(mark) || !layout.equals(Layouts.of(target))) {
            Resets resets = new Resets(table, from.sequence());
            Changes changes = changes(changelog, batch, table, from, resets);
            if (resets.copiesEverything()) {
              LostSnapshots.remove(edit);
            } else {
              LostSnapshots.requireManifestList(target);
            }
            TargetFiles files = new TargetFiles(target, edit.metadata().currentSnapshot());
            Layouts.stageFormat(edit, layout);
            Schema schema = schema(table, edit, erasing);
            Layouts.stage(edit, schema, layout);
            boolean orphaned = Layouts.dropsAPartitionColumn(target, schema);
            boolean changesDeletes = layout.deletes() != Layouts.of(target).deletes();
            Parts parts =
                new Parts(new Stores(target.io(), changelog.io()), workers, limits, edit.table());
            parts.writeFor(
                edit,
                () -> {
                  replay(table, from.version(), resets, changes, files, edit.table(), parts);
                  if (changesDeletes) {
                    files.all().stream()
                        .filter(TargetFile::hasDeleteFiles)
                        .forEach(TargetFile::restateDeletes);
                  }
                  layOut(table, files, edit.table(), orphaned, parts);
                  files.stage(edit.table(), parts);
                });
            Targets.setPosition(
                edit, new Targets.Position(mark, batch.end().sequence(), table.shape().current()));
            Failpoint.TARGET_WRITTEN.reach();
          }
          long snapshot = targets.pin(edit);
          edit.commit();
          Failpoint.TARGET_COMMITTED.reach();
          discardInstalledCopies(table);
          return Optional.of(
              new AppliedTable(
                  table.id(), name, mark, batch.end().sequence(), snapshot, table.shape(), null));
        });
  }

  private static Schema schema(MirroredTable table, TableEdit edit, boolean erasing) {
    Schema schema = TargetSchema.of(table.shape(), table.shape().current());
    boolean takesNew = edit.metadata().formatVersion() >= Layouts.FORMAT_3 && !erasing;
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

  private void replay(
      MirroredTable table,
      int first,
      Resets resets,
      Changes changes,
      TargetFiles files,
      Table staged,
      Parts parts) {
    resets.discard(TableForm.of(table, first), files, parts);
    for (int version = first; version <= table.shape().current(); version++) {
      TableForm form = TableForm.of(table, version);
      boolean isCurrent = version == table.shape().current();
      TargetOutput output =
          isCurrent ? TargetOutput.laidOut(staged, parts) : TargetOutput.plain(staged, parts);
      TableForm earlier = TableForm.of(table, version - 1);
      if (version > first && new Upgrade(earlier, form).needsRewrite(staged.schema())) {
        Rewrite.replace(oneByOne(files.all()), files, earlier, form, output, parts);
      }
      resets.addCopies(version, StagedCopy.in(lake), files, isCurrent ? staged : null);
      Changes ofVersion = changes.ofVersion(version);
      if (!ofVersion.files().isEmpty()) {
        new Merge(form, ofVersion, files, parts).run(output);
      }
    }
  }

  private static List<List<TargetFile>> oneByOne(Collection<TargetFile> files) {
    return files.stream().sorted(TargetFile.OLDEST_FIRST).map(List::of).toList();
  }

  /**
   * Rewrites the files that were made without the table's layout, as at an earlier version, and
   * those with deleted rows if the layout allows no delete files.
   *
   * @param orphaned whether there may also be files that are partitioned by a dropped column
   */
  private static void layOut(
      MirroredTable table, TargetFiles files, Table staged, boolean orphaned, Parts parts) {
    // A plain file's spec may be one that expiry has removed.
    Predicate<TargetFile> isOrphaned =
        file ->
            Optional.ofNullable(staged.specs().get(file.data().specId()))
                .filter(spec -> Layouts.outlivesItsColumn(spec, staged.schema()))
                .isPresent();
    Predicate<TargetFile> isPlain =
        file ->
            file.data().specId() != staged.spec().specId()
                || requireNonNullElse(file.data().sortOrderId(), 0) != staged.sortOrder().orderId();
    Set<TargetFile> misfits = new LinkedHashSet<>();
    if (orphaned) {
      files.all().stream().filter(isOrphaned).forEach(misfits::add);
    }
    files.added().stream().filter(isPlain).forEach(misfits::add);
    if (Layouts.of(staged).deletes() == DeleteMode.REWRITE) {
      misfits.addAll(files.needingDeleteFiles());
    }
    if (!misfits.isEmpty()) {
      TableForm form = TableForm.of(table, table.shape().current());
      Rewrite.replace(
          oneByOne(misfits), files, form, form, TargetOutput.laidOut(staged, parts), parts);
    }
  }
}
