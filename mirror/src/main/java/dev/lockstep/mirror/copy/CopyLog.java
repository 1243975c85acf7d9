package dev.lockstep.mirror.copy;

import static java.util.Objects.requireNonNull;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.sink.copy.CopiedRange;
import dev.lockstep.sink.copy.CopyProgress;
import dev.lockstep.sink.copy.PartialCopy;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.Purge;
import dev.lockstep.sink.part.FileRef;
import dev.lockstep.sink.targets.Targets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one table's {@link PartialCopy} in the lake. A copy that is read in one go is not worth
 * that, and its ranges are only remembered here.
 */
final class CopyLog {
  private final Lake lake;
  private final int table;
  private final List<CopiedRange> added = new ArrayList<>();
  private @Nullable PartialCopy begun;
  private boolean stored;
  private boolean progressed;

  CopyLog(Lake lake, int table) {
    this.lake = lake;
    this.table = table;
  }

  /** Takes up what an earlier attempt has left, if anything. */
  Optional<PartialCopy> load() {
    begun = PartialCopy.in(lake).get(table).orElse(null);
    stored = begun != null;
    added.clear();
    if (!stored) {
      return Optional.empty();
    }
    for (Optional<CopiedRange> next = range(0); next.isPresent(); next = range(added.size())) {
      added.add(next.get());
    }
    return Optional.of(current());
  }

  private Optional<CopiedRange> range(int number) {
    return CopiedRange.in(lake).get(key(number));
  }

  /** Replaces what was loaded, and deletes the files of it that the new attempt does not keep. */
  void begin(PartialCopy attempt, boolean worthStoring) {
    PartialCopy earlier = begun == null ? null : current();
    requireLatest();
    stored |= worthStoring;
    if (stored) {
      PartialCopy.in(lake).put(table, attempt);
    }
    if (earlier != null) {
      deleteRangeDocuments();
      Set<CopiedRange> kept = Set.copyOf(attempt.ranges());
      deleteFiles(earlier, range -> !kept.contains(range));
    }
    begun = attempt;
    added.clear();
  }

  /**
   * @param pages of the whole copy, for the progress that is stored with the range
   */
  void add(CopiedRange range, long pages) {
    added.add(range);
    if (stored) {
      CopiedRange.in(lake)
          .put(key(added.size() - 1), range, CopyProgress.in(lake).entry(table, progress(pages)));
      progressed = true;
      Failpoint.RANGE_RECORDED.reach();
    }
  }

  CopyProgress progress(long pages) {
    PartialCopy copy = current();
    return new CopyProgress(
        copy.generation(),
        copy.ranges().stream().mapToLong(CopiedRange::rows).sum(),
        copy.ranges().stream().mapToLong(CopiedRange::pages).sum(),
        pages,
        null);
  }

  /** Whether this attempt has recorded a range. */
  boolean hasProgressed() {
    return progressed;
  }

  PartialCopy current() {
    PartialCopy base = requireNonNull(begun);
    return base.with(
        Stream.concat(base.ranges().stream(), added.stream()).toList(),
        base.deleted(),
        base.staged());
  }

  /**
   * Says, before a note names the files, that they may be in use, or afterwards that they are not.
   */
  void setStaged(boolean staged) {
    PartialCopy base = requireNonNull(begun);
    requireLatest();
    begun = base.with(base.ranges(), base.deleted(), staged);
    if (stored) {
      PartialCopy.in(lake).put(table, begun);
    }
  }

  /**
   * A worker that was taken for lost may go on beside its successor. Then one must not delete the
   * files that the other hands to capture.
   */
  private void requireLatest() {
    lake.requireTerm();
    if (stored) {
      PartialCopy own = requireNonNull(begun);
      if (PartialCopy.in(lake)
          .get(table)
          .filter(found -> found.attempt().equals(own.attempt()) && found.staged() == own.staged())
          .isEmpty()) {
        throw LockstepException.external(
            "two workers were making the same copy", "one of them will go on", null);
      }
    }
  }

  /** Ends an attempt that did not finish. Its files stay if the next one can find them. */
  void leave() {
    if (begun != null && !stored) {
      deleteFiles(current(), range -> true);
    }
  }

  /** Ends an attempt whose files now belong to a staged copy. */
  void forget() {
    if (stored) {
      PartialCopy.in(lake).delete(table);
      deleteRangeDocuments();
    }
  }

  /** Deletes what the lake has of this table's copy, unless that is a later attempt's by now. */
  void discard() {
    PartialCopy own = begun;
    load()
        .filter(found -> own == null || found.attempt().equals(own.attempt()))
        .ifPresent(
            found -> {
              deleteFiles(found, range -> true); // First, as a full disk takes no commit.
              forget();
            });
  }

  private void deleteRangeDocuments() {
    CopiedRange.in(lake).deleteAll(IntStream.range(0, added.size()).mapToObj(this::key).toList());
  }

  private void deleteFiles(PartialCopy copy, Predicate<CopiedRange> chosen) {
    List<String> files =
        copy.ranges().stream()
            .filter(chosen)
            .flatMap(range -> range.files().stream())
            .map(FileRef::location)
            .toList();
    if (!copy.staged() && !files.isEmpty()) {
      lake.requireTerm();
      new Targets(lake).current(table).ifPresent(target -> Purge.delete(target.io(), files));
    }
  }

  private String key(int number) {
    return requireNonNull(begun).attempt() + "-" + number;
  }
}
