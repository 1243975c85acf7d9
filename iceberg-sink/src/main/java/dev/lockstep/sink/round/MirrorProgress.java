package dev.lockstep.sink.round;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Mark;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Round;
import dev.lockstep.core.state.TableStatus;
import dev.lockstep.sink.commit.Hold;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.Watermarks;
import dev.lockstep.sink.upkeep.Compaction;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * All that the lake says about a mirror's progress at one moment, and what work follows from it.
 */
public record MirrorProgress(Batch batch, Round round, Watermarks.Published published) {
  /** Reads in the order of cause and effect reversed, so that no part is ahead of the batch. */
  public static Optional<MirrorProgress> read(Lake lake, Watermarks watermarks) {
    Watermarks.Published published = watermarks.read();
    Round round = lake.latestRound();
    return lake.batches().latest().map(batch -> new MirrorProgress(batch, round, published));
  }

  /** The name that a table's target should have. */
  public static @Nullable LakeName wantedName(MirroredTable table) {
    return table.isGone() ? null : table.name();
  }

  /** The tables that cannot wait for the next regular round. */
  public List<MirroredTable> urgent() {
    Map<Integer, AppliedTable> applied = round.byId();
    return batch.end().tables().stream()
        .filter(table -> isUrgent(table, applied.get(table.id())))
        .toList();
  }

  /** Whether a target lacks the name that its table wants, or the refusal of its pause. */
  public static boolean mustMove(MirroredTable table, AppliedTable target) {
    return !Objects.equals(target.name(), wantedName(table))
        || !Objects.equals(target.refusal(), table.pause());
  }

  private boolean isUrgent(MirroredTable table, @Nullable AppliedTable target) {
    if (target == null) {
      return !table.isGone() && batch.canApply(table, Mark.START);
    }
    boolean misplaced = mustMove(table, target) || round.unsettled().contains(table.id());
    boolean behind = batch.mark(table).epoch() > target.mark().epoch();
    boolean failed = round.failures().containsKey(table.id());
    // A dropped table is applied one last time, but no copy could mend a failure of that.
    return misplaced
        || (batch.canApply(table, target.mark())
            && (table.isGone() ? behind && !failed : behind || failed));
  }

  /**
   * Whether a hold can end only with a copy. Until then the held views still answer, at the state
   * before the change, and applying any of them would only make it refuse.
   */
  public boolean awaitsCopy(Hold hold) {
    Map<Integer, AppliedTable> applied = round.byId();
    Set<@Nullable LakeName> names = new HashSet<>();
    for (MirroredTable holder : hold.tables()) {
      names.add(holder.name());
      names.add(requireNonNull(applied.get(holder.id())).name());
    }
    return batch.end().tables().stream()
        .anyMatch(
            table ->
                table.isFollowed()
                    && table.awaited() != null
                    && table.awaited().failure() == null
                    && names.contains(table.name()));
  }

  /** When the first view that bridges two epochs has the later one in effect. */
  public Optional<Instant> firstBridgeCrossed() {
    return round.tables().stream()
        .filter(table -> !table.earlier().isEmpty())
        .flatMap(table -> published.reachesEpoch(table.id(), table.mark().epoch()).stream())
        .min(Comparator.naturalOrder());
  }

  /** The tables that lack changes for good, and have not yet asked for a copy. */
  public List<MirroredTable> withGaps() {
    Map<Integer, AppliedTable> applied = round.byId();
    return batch.end().tables().stream()
        .filter(table -> table.isFollowed() && table.isComplete())
        .filter(table -> batch.hasGap(table, markOf(applied.get(table.id()))))
        .toList();
  }

  /** The ids of the live tables that are new, or have a new name, since the last finished round. */
  public Set<Integer> withoutFinishedSnapshot() {
    Round.Finished finished = round.finished();
    return TableStatus.of(batch, round).stream()
        .filter(status -> status.state() == TableStatus.State.LIVE)
        .map(status -> status.table().id())
        .filter(id -> finished == null || !finished.snapshots().containsKey(id))
        .collect(toSet());
  }

  /** Whether a copy that has not failed is awaited, under way or being installed. */
  public boolean isCopying() {
    return TableStatus.of(batch, round).stream()
        .anyMatch(status -> status.state() == TableStatus.State.COPYING);
  }

  /** A round for urgent tables, at the latest batch. Publishing that batch is waiting for it. */
  public Plan urgentPlan(List<MirroredTable> tables) {
    Map<Integer, AppliedTable> applied = round.byId();
    Set<Integer> ids =
        tables.stream()
            .filter(table -> batch.canApply(table, markOf(applied.get(table.id()))))
            .map(MirroredTable::id)
            .collect(toSet());
    return new Plan(batch, ids, Compaction.NONE, Instant.EPOCH);
  }

  /**
   * A round that brings every live table to a batch that has been published.
   *
   * @param alsoIfApplied picks tables that have work though they have no changes
   * @param margin how long views stay behind the watermark, for queries that began before it
   */
  public Plan regularPlan(
      Batch at, Predicate<AppliedTable> alsoIfApplied, Compaction compaction, Duration margin) {
    Map<Integer, AppliedTable> applied = round.byId();
    Set<Integer> ids = new HashSet<>();
    for (MirroredTable table : at.end().tables()) {
      AppliedTable target = applied.get(table.id());
      if (target != null
          && !table.isGone()
          && !round.failures().containsKey(table.id())
          && at.canApply(table, target.mark())
          && (!at.mark(table).equals(target.mark())
              || target.traits() != table.traits()
              || alsoIfApplied.test(target))) {
        ids.add(table.id());
      }
    }
    return new Plan(at, ids, compaction, published.visibleAt().plus(margin));
  }

  private static Mark markOf(@Nullable AppliedTable target) {
    return target == null ? Mark.START : target.mark();
  }
}
