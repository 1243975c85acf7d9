package dev.lockstep.sink.targets;

import static java.util.Objects.requireNonNull;

import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.SameThread;
import dev.lockstep.sink.part.Parts;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.DeleteFileSet;
import org.jspecify.annotations.Nullable;

/**
 * The files of a target while it is being changed. Those that it already has are not even listed
 * until they are asked for, so appending costs the same on a table of any size.
 */
public final class TargetFiles {
  private final Table table;
  private final @Nullable Snapshot snapshot;
  private final Set<TargetFile> added = new LinkedHashSet<>();
  private final List<TargetFile> removed = new ArrayList<>();
  private @Nullable Set<TargetFile> kept;

  public TargetFiles(Table table) {
    this(table, table.currentSnapshot());
  }

  public TargetFiles(Table table, @Nullable Snapshot snapshot) {
    this.table = table;
    this.snapshot = snapshot;
  }

  public List<TargetFile> all() {
    return Stream.concat(kept().stream(), added.stream()).toList();
  }

  /** All files as they are now, with the statistics of only these fields. */
  public List<TargetFile.Ref> refs(List<Integer> fields) {
    return all().stream().map(file -> file.ref(fields)).toList();
  }

  public List<TargetFile> added() {
    return List.copyOf(added);
  }

  /** The files of which the changes so far leave some rows and delete others. */
  public List<TargetFile> needingDeleteFiles() {
    return changed().stream().filter(file -> file.deadRows() < file.data().recordCount()).toList();
  }

  public void add(List<DataFile> files) {
    files.forEach(file -> added.add(new TargetFile(table.io(), file, List.of())));
  }

  public void remove(List<TargetFile> files) {
    for (TargetFile file : files) {
      if (!added.remove(file) && kept().remove(file)) {
        removed.add(file);
      }
    }
  }

  /**
   * Commits the changes as one snapshot, also if there are none: a new schema needs a snapshot to
   * pin. A data file never has more than one delete file of ours, which readers find by its path.
   */
  public void stage(Table staged, Parts parts, Map<String, String> summary) {
    List<TargetFile> changed = changed();
    List<TargetFile> partlyDead = needingDeleteFiles();
    remove(changed.stream().filter(file -> file.deadRows() == file.data().recordCount()).toList());
    if (changed.isEmpty() && removed.isEmpty()) {
      AppendFiles append = SameThread.runs(staged.newAppend());
      added.forEach(file -> append.appendFile(file.data()));
      summary.forEach(append::set);
      append.commit();
      return;
    }
    RowDelta delta = SameThread.runs(staged.newRowDelta());
    if (snapshot != null) {
      delta.validateFromSnapshot(snapshot.snapshotId());
    }
    added.forEach(file -> delta.addRows(file.data()));
    removed.forEach(file -> delta.removeRows(file.data()));
    obsoleteDeletes(changed).forEach(delta::removeDeletes);
    PositionDeletes.write(staged, partlyDead, parts).forEach(delta::addDeletes);
    summary.forEach(delta::set);
    delta.commit();
  }

  /** Commits changes that leave the rows as they were, which incremental readers then skip. */
  public void stageAsRewrite(Table staged, Map<String, String> summary) {
    RewriteFiles rewrite =
        staged.newRewrite().validateFromSnapshot(requireNonNull(snapshot).snapshotId());
    removed.forEach(file -> rewrite.deleteFile(file.data()));
    obsoleteDeletes(List.of()).forEach(rewrite::deleteFile);
    added.forEach(file -> rewrite.addFile(file.data()));
    summary.forEach(rewrite::set);
    rewrite.commit();
  }

  private List<TargetFile> changed() {
    return Stream.concat(kept == null ? Stream.empty() : kept.stream(), added.stream())
        .filter(TargetFile::isChanged)
        .toList();
  }

  private Set<DeleteFile> obsoleteDeletes(List<TargetFile> rewritten) {
    Set<DeleteFile> obsolete = DeleteFileSet.create();
    Stream.concat(removed.stream(), rewritten.stream())
        .forEach(file -> obsolete.addAll(file.deletes()));
    if (kept != null) {
      kept.stream()
          .filter(file -> !file.isChanged())
          .forEach(file -> file.deletes().forEach(obsolete::remove));
    }
    return obsolete;
  }

  private Set<TargetFile> kept() {
    if (kept == null) {
      Set<TargetFile> files = new LinkedHashSet<>();
      if (snapshot != null) {
        ParquetFiles.forEach(
            table.newScan().useSnapshot(snapshot.snapshotId()).includeColumnStats().planFiles(),
            task -> files.add(new TargetFile(table.io(), task.file(), task.deletes())));
      }
      kept = files;
    }
    return kept;
  }
}
