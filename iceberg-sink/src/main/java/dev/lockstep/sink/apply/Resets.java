package dev.lockstep.sink.apply;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Reset;
import dev.lockstep.sink.copy.StagedCopy;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.part.Parts;
import dev.lockstep.sink.row.ChangeCursor;
import dev.lockstep.sink.targets.DivergedException;
import dev.lockstep.sink.targets.TargetFile;
import dev.lockstep.sink.targets.TargetFiles;
import dev.lockstep.sink.targets.Targets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * The truncates and copies that an apply has to get past. For each partition only the last one
 * counts: it discards all that came before it, so that need never be merged.
 */
final class Resets {
  private final List<Reset> resets;
  private final Map<Long, Optional<Reset>> lastByLeaf = new ConcurrentHashMap<>();

  /** Those after a target's position. */
  static Resets of(MirroredTable table, Targets.Position from) {
    List<Reset> resets =
        table.resets().stream().filter(reset -> reset.sequence() > from.sequence()).toList();
    if (!from.equals(Targets.Position.START) || resets.stream().anyMatch(Reset::coversAll)) {
      return new Resets(resets);
    }
    // A target that is gone has taken the rows of its removed partitions along.
    return new Resets(
        resets.stream()
            .map(
                reset ->
                    new Reset(
                        reset.sequence(), reset.whole(), reset.leaves(), reset.copy(), Set.of()))
            .toList());
  }

  Resets(List<Reset> resets) {
    this.resets = resets;
  }

  List<Reset> all() {
    return resets;
  }

  boolean copiesEverything() {
    return copies(Reset::whole).findAny().isPresent();
  }

  /** The last batch of which a copy of every row has seen all changes, or 0. */
  long copiedBatch() {
    return copies(Reset::coversAll)
        .mapToLong(Reset.Copy::afterBatch)
        .reduce(0, (earlier, later) -> later);
  }

  private Stream<Reset.Copy> copies(Predicate<Reset> wanted) {
    return resets.stream().filter(wanted).map(Reset::copy).filter(Objects::nonNull);
  }

  boolean covers(long leaf) {
    return last(leaf).isPresent();
  }

  /**
   * Whether a change outlasts them: it came after the reset, or the reset's copy did not see it.
   */
  boolean keeps(ChangeCursor row) {
    Reset reset = resets.isEmpty() ? null : last(row.leaf()).orElse(null);
    if (reset == null || row.sequence() > reset.sequence()) {
      return true;
    }
    Reset.Copy copy = reset.copy();
    return copy != null && row.batch() > copy.afterBatch() && !copy.snapshot().sees(row.xid());
  }

  /** Removes from the target the rows that they discard. */
  void discard(TableForm form, TargetFiles target, Parts parts) {
    if (resets.stream().anyMatch(Reset::coversAll)) {
      target.remove(target.all());
    } else if (!resets.isEmpty()) {
      Set<Long> leaves = resets.stream().flatMap(reset -> reset.leaves().stream()).collect(toSet());
      boolean whole = resets.stream().anyMatch(Reset::whole);
      List<TargetFile> emptied = new ArrayList<>();
      List<TargetFile> mixed = new ArrayList<>();
      for (TargetFile file : target.all()) {
        long lowest = FileStatistics.lowest(file.data(), ChangelogSchema.LEAF);
        long highest = FileStatistics.highest(file.data(), ChangelogSchema.LEAF);
        if (lowest == highest && covers(lowest)) {
          emptied.add(file);
        } else if (lowest != highest
            && (whole || leaves.stream().anyMatch(leaf -> lowest <= leaf && leaf <= highest))) {
          mixed.add(file);
        }
      }
      target.remove(emptied);
      FindLeafRows.delete(form, mixed, resets, parts);
    }
  }

  /**
   * Adds the copies that were made at this version, and that nothing has superseded.
   *
   * @param laidOut the target, if this is its current version
   */
  void addCopies(
      int version, Documents<StagedCopy> copies, TargetFiles target, @Nullable Table laidOut) {
    for (Reset reset : resets) {
      Reset.Copy copy = reset.copy();
      boolean superseded =
          resets.stream()
              .anyMatch(later -> later.coversAll() && later.sequence() > reset.sequence());
      if (copy != null && copy.version() == version && !superseded) {
        StagedCopy staged =
            copies
                .get(copy.id())
                .orElseThrow(() -> new DivergedException("its staged copy is gone"));
        staged.addTo(target, leaf -> last(leaf).equals(Optional.of(reset)), laidOut);
      }
    }
  }

  private Optional<Reset> last(long leaf) {
    return lastByLeaf.computeIfAbsent(
        leaf,
        oid ->
            resets.stream().filter(reset -> reset.covers(oid)).reduce((earlier, later) -> later));
  }
}
