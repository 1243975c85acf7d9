package dev.lockstep.mirror.schedule;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.Round;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.config.PortableConfig;
import dev.lockstep.mirror.rules.FollowedConfig;
import dev.lockstep.mirror.task.Diagnosis;
import dev.lockstep.mirror.task.Planner;
import dev.lockstep.mirror.task.TaskContext;
import dev.lockstep.mirror.task.Worker;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.Watermarks;
import dev.lockstep.sink.round.MirrorProgress;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Plans the work of a job that runs until it is stopped. */
public final class RunPlanner implements Planner {
  private static final Logger LOG = LoggerFactory.getLogger(RunPlanner.class);
  private static final Duration FIRST_RETRY = Duration.ofSeconds(2);

  private final MirrorConfig config;
  private final Duration period;
  private final Health health = new Health();
  private final BranchWatch branches;
  private final Backoff<String> warnings = new Backoff<>(InstantSource.system(), FIRST_RETRY);
  private @Nullable Instant appliedAt;
  private Instant erasedAt = Instant.EPOCH;
  private boolean configRecorded;

  public RunPlanner(PortableConfig portable, MirrorConfig config) {
    this.config = config;
    this.period = config.lake().pollInterval().multipliedBy(4);
    this.branches = new BranchWatch(portable, config);
  }

  @Override
  public Map<String, LongSupplier> gauges() {
    Map<String, LongSupplier> gauges = new HashMap<>(health.gauges());
    gauges.putAll(branches.gauges());
    return gauges;
  }

  @Override
  public void run(Worker worker) {
    LakeActivity activity = new LakeActivity(InstantSource.system(), config.lifetimes());
    branches.start();
    try (branches;
        SourceWatch watch = new SourceWatch(config, health, activity)) {
      TaskContext context = awaitTerm(worker);
      watch.workIn(context.lake());
      try (Scheduler scheduler = new Scheduler(context, FIRST_RETRY, activity)) {
        while (true) {
          try {
            step(scheduler, watch, context.lake());
          } catch (RuntimeException e) {
            outlast(e, scheduler);
          }
        }
      }
    }
  }

  /** A job without the slot does no work, and only keeps its metrics current. */
  private TaskContext awaitTerm(Worker worker) {
    Watermarks watermarks = new Watermarks(worker.lake());
    while (true) {
      Optional<TaskContext> context = worker.beginTerm();
      if (context.isPresent()) {
        return context.get();
      }
      MirrorProgress.read(worker.lake(), watermarks).ifPresent(health::lake);
      Threads.sleep(period);
    }
  }

  private void step(Scheduler scheduler, SourceWatch watch, Lake lake) {
    MirrorProgress now = scheduler.next(period);
    health.lake(now);
    scheduler.queueUpkeepIfDue(now);
    scheduler.queuePurges(now);
    scheduler.serveUpkeep();
    startRegularIfDue(scheduler, now);
    scheduler.serveBridges(now);
    scheduler.serveRounds(now);
    if (watch.hasCaughtUp(now.batch())) {
      if (!configRecorded) {
        FollowedConfig.record(config, lake);
        configRecorded = true;
      }
      scheduler.serveCopies(now, table -> true);
    }
  }

  private void startRegularIfDue(Scheduler scheduler, MirrorProgress now) {
    if (appliedAt == null) {
      Round.Finished finished = now.round().finished();
      appliedAt = finished == null ? Instant.now() : finished.at();
    }
    Duration erasePeriod = config.lifetimes().erasePeriod();
    boolean erase = erasePeriod != null && isOver(erasedAt, erasePeriod);
    if ((erase || isOver(appliedAt, config.applyInterval()) || scheduler.isRoundDueEarly(now))
        && scheduler.startRegular(now, erase, config.visibilityDelay())) {
      appliedAt = Instant.now();
      erasedAt = erase ? appliedAt : erasedAt;
    }
  }

  /** A restart would cancel every task, so an outage is only reported, and the step tried again. */
  private void outlast(RuntimeException thrown, Scheduler scheduler) {
    Threads.throwIfInterrupted();
    LockstepException failure = Diagnosis.of(thrown, config.lake());
    if (failure.kind() != LockstepException.Kind.EXTERNAL || scheduler.hasEnded()) {
      throw failure;
    }
    LOG.debug("the planner's step failed", thrown);
    if (warnings.tryAttempt(failure.hint())) {
      LOG.warn("{}", failure.summary());
    }
    Threads.sleep(period.multipliedBy(2));
  }

  private static boolean isOver(Instant since, Duration length) {
    return !since.plus(length).isAfter(Instant.now());
  }
}
