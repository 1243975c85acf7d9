package dev.lockstep.sink.apply;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.core.selection.DeleteMode;
import dev.lockstep.core.state.Shape;
import dev.lockstep.sink.copy.StagedCopy;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.part.Parts;
import dev.lockstep.sink.targets.Layouts;
import dev.lockstep.sink.targets.TargetFile;
import dev.lockstep.sink.targets.TargetFiles;
import dev.lockstep.sink.targets.TargetOutput;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.iceberg.Table;

/**
 * Takes a table's files through its versions in order. At each it upgrades the rows so far, adds
 * the copies made at that version, and merges that version's changes, whose deletes go by its key.
 *
 * @param staged the table, with the schema and the layout that it will have
 */
public record Replay(
    Shape shape, boolean partitioned, TargetFiles files, Table staged, Parts parts) {

  void run(int first, Resets resets, Changes changes, Documents<StagedCopy> copies) {
    resets.discard(form(first), files, parts);
    for (int version = first; version <= shape.current(); version++) {
      if (version > first) {
        upgradeTo(version);
      }
      resets.addCopies(version, copies, files, version == shape.current() ? staged : null);
      Changes ofVersion = changes.ofVersion(version);
      if (!ofVersion.files().isEmpty()) {
        new Merge(form(version), ofVersion, files, parts).run(output(version));
      }
    }
  }

  /** Rewrites the files of the version before, unless Iceberg can read them as this one's. */
  public void upgradeTo(int version) {
    if (new Upgrade(form(version - 1), form(version)).needsRewrite(staged.schema())) {
      Rewrite.replace(
          oneByOne(files.all()), files, form(version - 1), form(version), output(version), parts);
    }
  }

  public TableForm form(int version) {
    return new TableForm(shape, version, partitioned);
  }

  public TargetOutput output(int version) {
    return version == shape.current()
        ? TargetOutput.laidOut(staged, parts)
        : TargetOutput.plain(staged, parts);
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
  public void layOut(boolean orphaned) {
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
      TableForm form = form(shape.current());
      Rewrite.replace(
          oneByOne(misfits), files, form, form, TargetOutput.laidOut(staged, parts), parts);
    }
  }
}
