package dev.lockstep.sink.upkeep;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.sink.apply.Rewrite;
import dev.lockstep.sink.apply.TableForm;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.part.Limits;
import dev.lockstep.sink.part.Parts;
import dev.lockstep.sink.part.Stores;
import dev.lockstep.sink.part.Workers;
import dev.lockstep.sink.targets.SnapshotPosition;
import dev.lockstep.sink.targets.TargetFile;
import dev.lockstep.sink.targets.TargetFiles;
import dev.lockstep.sink.targets.TargetOutput;
import dev.lockstep.sink.targets.TargetWriter;
import dev.lockstep.sink.targets.Targets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;

/**
 * Rewrites a target's small and largely deleted files. It runs where apply does, so never beside
 * it.
 */
public final class TargetCompactor {
  private static final double MOST_DEAD = 0.4;

  private final Lake lake;
  private final Workers workers;
  private final Limits limits;

  public TargetCompactor(Lake lake, Workers workers, Limits limits) {
    this.lake = lake;
    this.workers = workers;
    this.limits = limits;
  }

  /** Returns the same position, with the snapshot that views should name from now on. */
  public AppliedTable compact(MirroredTable table, AppliedTable applied, Compaction compaction) {
    if (compaction == Compaction.NONE) {
      return applied;
    }
    Table target = new Targets(lake).find(table.id(), applied.name()).orElseThrow();
    if (!Targets.position(target).mark().equals(applied.mark())) {
      return applied; // This worker was taken for lost, and the columns may have changed since.
    }
    TableEdit edit = new TableEdit(target);
    Map<String, String> summary =
        SnapshotPosition.of(target.currentSnapshot())
            .map(same -> same.restated().summary())
            .orElse(Map.of());
    TargetFiles files = new TargetFiles(target);
    boolean erasesColumns =
        compaction == Compaction.ERASE && Erasure.mayHaveEndedColumns(target, applied.shape());
    List<List<TargetFile>> chosen =
        choose(target, files.all(), compaction, erasesColumns, file -> true);
    if (!chosen.isEmpty()) {
      TableForm form = TableForm.of(table, applied.shape().current());
      Parts parts = new Parts(Stores.ofTarget(target), workers, limits, target);
      TargetOutput output = TargetOutput.laidOut(target, parts);
      parts.writeFor(edit, () -> Rewrite.replace(chosen, files, form, form, output, parts));
      files.stageAsRewrite(edit.table(), summary);
    }
    if (compaction == Compaction.ERASE) {
      Erasure.forgetRemovedFiles(edit.table());
    }
    if (erasesColumns) {
      Erasure.finishErasingColumns(edit, applied.shape());
    }
    if (!summary.isEmpty() && SnapshotPosition.of(edit.metadata().currentSnapshot()).isEmpty()) {
      AppendFiles nothing = edit.table().newAppend();
      summary.forEach(nothing::set);
      nothing.commit();
    }
    long snapshot = new Targets(lake).pin(edit);
    Failpoint.TARGET_COMPACTED.reach();
    edit.commit();
    return applied.at(snapshot);
  }

  /**
   * Returns groups of files, each of which one writer must take whole.
   *
   * @param kind differs for files that must not be merged
   */
  public static List<List<TargetFile>> choose(
      Table target,
      List<TargetFile> files,
      Compaction compaction,
      boolean erasesColumns,
      Predicate<DataFile> kind) {
    double tolerated = compaction == Compaction.ERASE ? 0 : MOST_DEAD;
    List<List<TargetFile>> groups =
        new ArrayList<>(
            SmallFiles.groups(
                files.stream().filter(file -> !TargetWriter.isFull(target, file.data())).toList(),
                TargetFile::data,
                file ->
                    List.of(
                        file.data().specId(), file.data().partition(), kind.test(file.data()))));
    Set<TargetFile> grouped = groups.stream().flatMap(List::stream).collect(toSet());
    files.stream()
        .filter(file -> !grouped.contains(file))
        .filter(
            file ->
                file.deadRows() > tolerated * file.data().recordCount()
                    || (erasesColumns && Erasure.hasEndedColumns(target, file.data())))
        .forEach(file -> groups.add(List.of(file)));
    groups.sort(Comparator.comparing(group -> group.get(0), TargetFile.OLDEST_FIRST));
    return groups;
  }
}
