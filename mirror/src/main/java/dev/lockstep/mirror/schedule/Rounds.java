package dev.lockstep.mirror.schedule;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Mark;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Round;
import dev.lockstep.sink.commit.Hold;
import dev.lockstep.sink.round.ApplyJob;
import dev.lockstep.sink.round.MirrorProgress;
import dev.lockstep.sink.round.Outcome;
import dev.lockstep.sink.round.Plan;
import dev.lockstep.sink.round.Results;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Starts applies, and has their outcomes recorded.
 *
 * <pre>
 * free ──start──▶ running ──outcome──▶ done ──recorded in a round──▶ free
 * </pre>
 *
 * <p>Outcomes that come at about the same time are recorded together, in one round. An apply that
 * takes longer is left behind, and delays only the tables that cannot be shown without it: those
 * that trade names with it, and those that hold the watermark with it. Nothing starts while a round
 * is being recorded, as that renames targets.
 */
final class Rounds {
  /** How long an outcome waits for others to share its round. */
  static final Duration GATHERING = Duration.ofSeconds(2);

  /** The work that this class decides on. */
  interface Actions {
    /** The future does not fail: a failure is an outcome. */
    CompletableFuture<Outcome> apply(ApplyJob job, boolean urgent);

    /** Gives the number of the last round that it wrote. */
    CompletableFuture<Long> record(Results results);

    boolean isInUpkeep(int table);
  }

  /** A new epoch is a new chance, as it may bring the copy that was needed. */
  private record Attempt(int table, long epoch) {}

  private record Running(CompletableFuture<Outcome> outcome, Instant showAt) {}

  private record Done(Outcome outcome, Instant at) {}

  private record Recording(CompletableFuture<Long> round, Set<Integer> tables) {}

  private final InstantSource clock;
  private final Actions actions;
  private final Duration queryAge;
  private final Backoff<Attempt> retries;
  private final Map<Integer, Running> running = new HashMap<>();
  private final Map<Integer, Done> done = new TreeMap<>();

  /** The latest batch of any plan. Names are taken from it, so that they never go back. */
  private @Nullable Batch newest;

  /** Since when a round is wanted even without an outcome: to rename, or to publish. */
  private @Nullable Instant wantedSince;

  private @Nullable Recording recording;
  private @Nullable RegularRound regular;
  private long releasedBatch;
  private Set<Integer> lastWithoutSnapshot = Set.of();

  Rounds(InstantSource clock, Actions actions, Duration firstRetry, Duration queryAge) {
    this.clock = clock;
    this.actions = actions;
    this.queryAge = queryAge;
    this.retries = new Backoff<>(clock, firstRetry);
  }

  /** Whether a table has an apply that is not recorded yet. */
  boolean isApplied(int table) {
    return running.containsKey(table) || done.containsKey(table);
  }

  boolean isIdle() {
    return running.isEmpty()
        && done.isEmpty()
        && recording == null
        && regular == null
        && wantedSince == null;
  }

  /**
   * Takes in what has ended. It comes first in each step. If a round could not be recorded, that is
   * thrown here, and its outcomes wait for the next.
   */
  void collect(MirrorProgress now) {
    Instant time = clock.instant();
    for (int table : List.copyOf(running.keySet())) {
      Running apply = requireNonNull(running.get(table));
      if (apply.outcome().isDone() && !apply.showAt().isAfter(time)) {
        running.remove(table);
        done.put(table, new Done(Threads.join(apply.outcome()), time));
      }
    }
    Recording last = recording;
    if (last != null && last.round().isCompletedExceptionally()) {
      recording = null;
      wantedSince = time;
      Threads.join(last.round());
    } else if (last != null
        && last.round().isDone()
        && Threads.join(last.round()) <= now.round().number()) {
      recording = null;
      done.keySet().removeAll(last.tables());
      if (regular != null && regular.recorded(last.tables())) {
        regular = null;
      }
    }
    if (regular != null) {
      regular.observe(now.round());
    }
  }

  /**
   * Starts what cannot wait, and records what is done. It comes last in each step, and returns
   * whether any work is left.
   */
  boolean serve(MirrorProgress now, Hold hold) {
    if (recording != null) {
      return true;
    }
    // Until the copy is there the held views still answer, and an apply would make them refuse.
    boolean awaitsCopy = now.awaitsCopy(hold);
    boolean urgent = awaitsCopy || startUrgent(now, hold);
    if (regular != null) {
      start(now, regular.plan(), regular.start(this::isBusy), false);
    }
    record(now, hold);
    return urgent || !isIdle();
  }

  /**
   * Whether a regular round should come early. A table has a snapshot at the same commit as the
   * others only after one. Tables that are copied together share it, and it is asked for only once.
   */
  boolean isDueEarly(MirrorProgress now) {
    Set<Integer> lacking = now.withoutFinishedSnapshot();
    if (lacking.isEmpty()) {
      lastWithoutSnapshot = lacking;
    }
    return regular == null && !lastWithoutSnapshot.containsAll(lacking) && !now.isCopying();
  }

  /**
   * Asks for the round that ends a view's bridge, once that is due. Returns whether there is any.
   *
   * @param margin how long after a watermark a query may still be planned against the one before
   */
  boolean endBridges(MirrorProgress now, Duration margin) {
    Optional<Instant> due = now.firstBridgeCrossed().map(crossed -> crossed.plus(margin));
    if (recording == null && due.filter(time -> time.isBefore(clock.instant())).isPresent()) {
      wantRound(now.batch());
    }
    return due.isPresent();
  }

  /** Whether {@link #startRegular} may be called for the batch that is published. */
  boolean mayStartRegular(MirrorProgress now) {
    return recording == null
        && now.published().batch() >= now.round().batch()
        && (regular == null || hasWaited(regular.began()));
  }

  /**
   * While an earlier regular round waits for a slow table, only the free tables follow the plan.
   */
  void startRegular(MirrorProgress now, Plan plan) {
    if (regular != null) {
      start(now, regular.plan(), regular.start(this::isBusy), false);
      Set<Integer> free = new HashSet<>(plan.tables());
      free.removeIf(table -> isBusy(table) || !hasFinishedSnapshot(now, table));
      start(now, plan, free, false);
      return;
    }
    lastWithoutSnapshot = now.withoutFinishedSnapshot();
    if (!plan.tables().isEmpty() || !lastWithoutSnapshot.isEmpty()) {
      regular = new RegularRound(plan, clock.instant());
      regular.observe(now.round());
      start(now, plan, regular.start(this::isBusy), false);
      if (plan.tables().isEmpty()) {
        wantRound(plan.batch());
      }
    }
  }

  private boolean startUrgent(MirrorProgress now, Hold hold) {
    // Holders are shown at one batch, so those that come later start together, after the first.
    Set<Integer> holders = ids(hold.tables());
    boolean holdersRun = holders.stream().anyMatch(running::containsKey);
    List<MirroredTable> due =
        now.urgent().stream()
            .filter(table -> !hasFailed(now, table) || retries.isDue(attempt(table)))
            .toList();
    List<MirroredTable> free =
        due.stream()
            .filter(table -> !isBusy(table.id()) && !(holdersRun && holders.contains(table.id())))
            .toList();
    if (!free.isEmpty()) {
      free.stream()
          .filter(table -> hasFailed(now, table))
          .forEach(table -> retries.tryAttempt(attempt(table)));
      Plan plan = now.urgentPlan(free);
      start(now, plan, plan.tables(), true);
      if (!blocked(now, now.batch(), Set.of()).containsAll(ids(free))) {
        wantRound(now.batch());
      }
    }
    // With no further batch, only a round would notice that a hold has lasted long enough.
    if (hold.isEmpty()
        && releasedBatch != now.batch().number()
        && !Hold.of(now.batch(), now.round(), now.published()).isEmpty()) {
      releasedBatch = now.batch().number();
      wantRound(now.batch());
    }
    return !due.isEmpty();
  }

  private void start(MirrorProgress now, Plan plan, Set<Integer> tables, boolean urgent) {
    if (tables.isEmpty()) {
      return;
    }
    advanceTo(plan.batch());
    Map<Integer, AppliedTable> targets = now.round().byId();
    for (MirroredTable table : plan.batch().end().tables()) {
      if (tables.contains(table.id())) {
        ApplyJob job = plan.job(table, targets.get(table.id()));
        running.put(table.id(), new Running(actions.apply(job, urgent), plan.showAt()));
      }
    }
  }

  private void wantRound(Batch batch) {
    advanceTo(batch);
    wantedSince = requireNonNullElse(wantedSince, clock.instant());
  }

  private void advanceTo(Batch batch) {
    if (newest == null || newest.number() < batch.number()) {
      newest = batch;
    }
  }

  /** Has the outcomes recorded that need not wait any longer. */
  void record(MirrorProgress now, Hold hold) {
    Batch batch = newest;
    if (batch == null || recording != null || (done.isEmpty() && wantedSince == null)) {
      return;
    }
    boolean holdersRun = hold.tables().stream().anyMatch(table -> running.containsKey(table.id()));
    Set<Integer> held = holdersRun ? ids(hold.tables()) : Set.of();
    Set<Integer> unmoved = blocked(now, batch, held);
    Set<Integer> withheld = new HashSet<>(unmoved);
    withheld.addAll(held);
    // An outcome from before the change may be shown under the old name, which frees its table.
    Predicate<MirroredTable> isBehind = behindAt(now, batch);
    batch.end().tables().stream().filter(isBehind).forEach(table -> withheld.remove(table.id()));
    Map<Integer, Done> ready = new TreeMap<>(done);
    ready.keySet().removeAll(withheld);
    Optional<Instant> since =
        Stream.concat(ready.values().stream().map(Done::at), Stream.ofNullable(wantedSince))
            .min(Comparator.naturalOrder());
    if (since.isPresent() && (running.isEmpty() || hasWaited(since.get()))) {
      unmoved.addAll(withheld);
      unmoved.addAll(running.keySet());
      List<Outcome> outcomes = ready.values().stream().map(Done::outcome).toList();
      wantedSince = null;
      recording =
          new Recording(
              actions.record(new Results(batch, outcomes, unmoved, barrier(now))), ready.keySet());
    }
  }

  /** Upkeep keeps a table's snapshots from its finished one on, and else for one query age. */
  private Results.@Nullable Barrier barrier(MirrorProgress now) {
    if (regular == null) {
      return null;
    }
    boolean isRecent = regular.began().plus(queryAge.dividedBy(2)).isAfter(clock.instant());
    return regular.barrier(table -> isRecent || hasFinishedSnapshot(now, table));
  }

  /**
   * @param held those that keep their names until the rest of their hold is applied
   */
  private Set<Integer> blocked(MirrorProgress now, Batch batch, Set<Integer> held) {
    return Moves.blocked(
        batch,
        now.round(),
        behindAt(now, batch)
            .or(table -> running.containsKey(table.id()) || held.contains(table.id())));
  }

  /** Tells the tables that need an urgent apply to reach a batch's epoch, and can have one. */
  private Predicate<MirroredTable> behindAt(MirrorProgress now, Batch batch) {
    Map<Integer, AppliedTable> targets = now.round().byId();
    return table -> {
      Optional<Outcome> outcome = Optional.ofNullable(done.get(table.id())).map(Done::outcome);
      Optional<AppliedTable> applied = outcome.map(Outcome::applied);
      boolean failed =
          outcome.map(Outcome::failure).isPresent() || (applied.isEmpty() && hasFailed(now, table));
      Optional<Mark> mark =
          applied.or(() -> Optional.ofNullable(targets.get(table.id()))).map(AppliedTable::mark);
      return !failed
          && (mark.isPresent() || !table.isGone())
          && batch.canApply(table, mark.orElse(Mark.START))
          && batch.mark(table).epoch() > mark.orElse(Mark.START).epoch();
    };
  }

  private boolean isBusy(int table) {
    return isApplied(table) || actions.isInUpkeep(table);
  }

  private boolean hasWaited(Instant since) {
    return !since.plus(GATHERING).isAfter(clock.instant());
  }

  private static boolean hasFailed(MirrorProgress now, MirroredTable table) {
    return now.round().failures().containsKey(table.id());
  }

  private static boolean hasFinishedSnapshot(MirrorProgress now, int table) {
    Round.Finished finished = now.round().finished();
    return finished != null && finished.snapshots().containsKey(table);
  }

  private static Attempt attempt(MirroredTable table) {
    return new Attempt(table.id(), table.epoch());
  }

  private static Set<Integer> ids(List<MirroredTable> tables) {
    return tables.stream().map(MirroredTable::id).collect(toSet());
  }
}
