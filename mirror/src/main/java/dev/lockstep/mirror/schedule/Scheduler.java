package dev.lockstep.mirror.schedule;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.mirror.apply.ApplyTable;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.task.Diagnosis;
import dev.lockstep.mirror.task.TaskContext;
import dev.lockstep.sink.commit.Publisher;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.Term;
import dev.lockstep.sink.round.ApplyJob;
import dev.lockstep.sink.round.Finisher;
import dev.lockstep.sink.round.MirrorProgress;
import dev.lockstep.sink.round.Outcome;
import dev.lockstep.sink.round.Results;
import dev.lockstep.sink.targets.Targets;
import dev.lockstep.sink.upkeep.Compaction;
import dev.lockstep.sink.upkeep.Erasure;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Joins the queues to the workers and the lake, for the length of a term. */
final class Scheduler implements Rounds.Actions, AutoCloseable {
  private static final Duration FIRST_RECOPY_PAUSE = Duration.ofSeconds(10);
  private static final Duration PERIOD_PER_TABLE = Duration.ofNanos(250_000);

  private final TaskContext context;
  private final MirrorConfig config;
  private final Lake lake;
  private final Publisher publisher;
  private final Finisher finisher;
  private final ExecutorService recorder = Threads.pool("lockstep-rounds", 1);
  private final Rounds rounds;
  private final CopyQueue copies;
  private final UpkeepTimer upkeepTimer;
  private final QuietTables quietTables;
  private final UpkeepQueue upkeep;
  private final LakeActivity activity;
  private final Backoff<Integer> recopies;
  private final PurgeQueue purges = new PurgeQueue(InstantSource.system());
  private final Semaphore news = new Semaphore(0);
  private volatile boolean lakeHasChanged;
  private @Nullable MirrorProgress progress;
  private Instant comparedAt = Instant.EPOCH;
  private long polledAt;
  private Instant readAt = Instant.EPOCH;

  /**
   * @param firstRetry the pause before a copy or an apply that has failed is tried again
   */
  Scheduler(TaskContext context, Duration firstRetry, LakeActivity activity) {
    InstantSource clock = InstantSource.system();
    this.context = context;
    this.activity = activity;
    config = context.config();
    lake = context.lake();
    publisher = config.publisher(lake);
    Duration queryAge = config.lifetimes().queryAge();
    finisher = new Finisher(lake, publisher, queryAge);
    rounds = new Rounds(clock, this, firstRetry, queryAge);
    copies =
        new CopyQueue(
            clock, config.copy().tables(), firstRetry, copy -> watched(context.fork(copy)));
    upkeepTimer = new UpkeepTimer(clock, config.lifetimes(), lake);
    quietTables = new QuietTables(clock, config.lifetimes());
    upkeep =
        new UpkeepQueue(
            config.parallelism(),
            task ->
                watched(
                    context
                        .fork(task)
                        .whenComplete(
                            (result, failure) -> purges.ended(task, Boolean.TRUE.equals(result)))));
    recopies = new Backoff<>(clock, FIRST_RECOPY_PAUSE);
  }

  /**
   * Waits for a task to end, or for the time to look at the lake again, and begins a step.
   *
   * @param wanted the time between two looks for capture's batches, while there may be any
   */
  MirrorProgress next(Duration wanted) {
    Duration period = wanted.isZero() ? wanted : Collections.max(List.of(wanted, leastPeriod()));
    if (progress == null) {
      // A crash may have come between the last round and the publishing that it allowed.
      lake.batches().latest().ifPresent(finisher::publish);
    } else {
      awaitNews(polledAt + period.toNanos() - System.nanoTime());
    }
    if (progress == null || lakeHasChanged || System.nanoTime() - polledAt >= period.toNanos()) {
      lakeHasChanged = false;
      if (progress == null || activity.mayHaveChangedSince(readAt)) {
        Instant began = Instant.now();
        progress = MirrorProgress.read(lake, publisher.watermarks()).orElseThrow();
        readAt = began;
        activity.sawLake(progress);
      }
      polledAt = System.nanoTime();
    }
    if (hasEnded()) {
      throw Term.ended();
    }
    rounds.collect(progress);
    return progress;
  }

  /** Each step goes through all tables, and must leave the processor to the tasks. */
  private Duration leastPeriod() {
    return PERIOD_PER_TABLE.multipliedBy(
        progress == null ? 0 : progress.batch().end().tables().size());
  }

  /** Whether another job has taken over, as far as the last look at the lake tells. */
  boolean hasEnded() {
    return progress != null && context.term().hasEnded(lake);
  }

  private void awaitNews(long nanos) {
    try {
      if (news.tryAcquire(nanos, TimeUnit.NANOSECONDS)) {
        news.drainPermits();
      }
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    }
  }

  /** Returns whether any copy is under way. */
  boolean serveCopies(MirrorProgress now, Predicate<MirroredTable> chosen) {
    return copies.serve(now.batch().end(), chosen);
  }

  /** Returns whether any apply or round is left. */
  boolean serveRounds(MirrorProgress now) {
    return rounds.serve(now, publisher.hold(now.batch(), now.round(), now.published()));
  }

  /** Returns whether any view still bridges two epochs. It comes before {@link #serveRounds}. */
  boolean serveBridges(MirrorProgress now) {
    return rounds.endBridges(now, publisher.margin());
  }

  boolean isRoundDueEarly(MirrorProgress now) {
    return rounds.isDueEarly(now);
  }

  /** Records what is done and starts nothing more. Returns whether all has been recorded. */
  boolean endRounds(MirrorProgress now) {
    rounds.record(now, publisher.hold(now.batch(), now.round(), now.published()));
    return rounds.isIdle();
  }

  /**
   * Applies all that has been published. Returns false if that has to wait.
   *
   * @param margin how long views stay behind the watermark, for queries that began before it
   */
  boolean startRegular(MirrorProgress now, boolean erase, Duration margin) {
    Optional<Batch> published =
        rounds.mayStartRegular(now)
            ? lake.batches().get(now.published().batch())
            : Optional.empty();
    Compaction compaction = erase ? Compaction.ERASE : Compaction.COMPACT;
    published
        .map(at -> now.regularPlan(at, needsApplyWithoutChanges(erase), compaction, margin))
        .ifPresent(plan -> rounds.startRegular(now, plan));
    return published.isPresent();
  }

  /**
   * No tag keeps a view's snapshot from a catalog's upkeep, so the view has to follow its commits.
   */
  private Predicate<AppliedTable> needsApplyWithoutChanges(boolean erase) {
    if (erase) {
      return target -> Erasure.isDue(lake, target);
    } else if (lake.housekeeping().cleans(lake.batches().table())
        || comparedAt.plus(config.lifetimes().sweepInterval()).isAfter(Instant.now())) {
      return target -> false;
    }
    comparedAt = Instant.now();
    return new Targets(lake)::hasMovedOn;
  }

  void queueUpkeepIfDue(MirrorProgress now) {
    upkeep.add(quietTables.select(upkeepTimer.takeTurn(now.batch()), now));
    upkeep.add(upkeepTimer.takeMerges(now.batch()));
  }

  void queuePurges(MirrorProgress now) {
    upkeep.add(purges.take(now));
  }

  /** Returns whether any upkeep is left. */
  boolean serveUpkeep() {
    return upkeep.serve(rounds::isApplied);
  }

  @Override
  public CompletableFuture<Outcome> apply(ApplyJob job, boolean urgent) {
    int table = job.table().id();
    return watched(
        context
            .fork(new ApplyTable(job, recopies.isDue(table)), urgent)
            .exceptionally(
                e -> new Outcome(table, null, Diagnosis.of(e, config.lake()).summary(), false))
            .thenApply(
                outcome -> {
                  if (outcome.needsCopy()) {
                    recopies.tryAttempt(table);
                  }
                  return outcome;
                }));
  }

  @Override
  public CompletableFuture<Long> record(Results results) {
    return watched(
        CompletableFuture.supplyAsync(() -> finisher.finish(results), recorder)
            .whenComplete(
                (round, failure) -> {
                  activity.noteChange();
                  lakeHasChanged = true;
                }));
  }

  @Override
  public boolean isInUpkeep(int table) {
    return upkeep.worksOnTarget(table);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The queue that gets the future reads its failure.
  private <T> CompletableFuture<T> watched(CompletableFuture<T> work) {
    work.whenComplete((result, failure) -> news.release());
    return work;
  }

  @Override
  public void close() {
    recorder.shutdownNow();
    finisher.close();
  }
}
