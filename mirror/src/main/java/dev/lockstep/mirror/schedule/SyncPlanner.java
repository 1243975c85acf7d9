package dev.lockstep.mirror.schedule;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.copy.Survey;
import dev.lockstep.mirror.note.Notes;
import dev.lockstep.mirror.rules.FollowedConfig;
import dev.lockstep.mirror.task.Planner;
import dev.lockstep.mirror.task.TaskContext;
import dev.lockstep.mirror.task.Worker;
import dev.lockstep.postgres.sql.Session;
import dev.lockstep.sink.commit.Hold;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.round.MirrorProgress;
import java.sql.SQLException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Optional;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Plans the work of a bounded job, and ends its capture when that is done. */
public final class SyncPlanner implements Planner {
  private static final Logger LOG = LoggerFactory.getLogger(SyncPlanner.class);

  /** What fails twice is left for the next run. */
  private static final Duration NO_RETRY = Duration.ofMinutes(5);

  /** An apply may find that a table needs a copy, which then needs an apply. */
  private static final int PASSES = 3;

  private final MirrorConfig config;
  private final boolean applies;

  public SyncPlanner(MirrorConfig config, boolean applies) {
    this.config = config;
    this.applies = applies;
  }

  @Override
  public void run(Worker worker) throws SQLException {
    Optional<TaskContext> context = worker.beginTerm();
    while (context.isEmpty()) {
      Threads.sleep(config.lake().pollInterval());
      context = worker.beginTerm();
    }
    // Nothing tells it of the slot, so it always asks the catalog.
    LakeActivity activity = new LakeActivity(InstantSource.system(), config.lifetimes());
    try (Scheduler scheduler = new Scheduler(context.get(), NO_RETRY, activity);
        Session session = new Session(config.source())) {
      new Sync(context.get(), scheduler, session).run();
    }
  }

  private final class Sync {
    private final Lake lake;
    private final String job;
    private final Scheduler scheduler;
    private final Session session;
    private final Notes notes;
    private int firstLateTable;

    Sync(TaskContext context, Scheduler scheduler, Session session) {
      this.lake = context.lake();
      this.job = context.term().job();
      this.scheduler = scheduler;
      this.session = session;
      this.notes = new Notes(config, lake);
    }

    void run() throws SQLException {
      catchUp();
      FollowedConfig.record(config, lake);
      survey();
      firstLateTable = lake.batches().latest().orElseThrow().end().nextTableId();
      MirrorProgress now = settle();
      for (int pass = 1;
          pass < PASSES && (!now.withGaps().isEmpty() || !now.round().failures().isEmpty());
          pass++) {
        for (MirroredTable table : now.withGaps()) {
          notes.post(session.get(), SourceWatch.recopy(now.batch(), table));
        }
        catchUp();
        now = settle();
      }
      if (applies) {
        scheduler.queueUpkeepIfDue(now);
      }
      scheduler.queuePurges(now);
      if (scheduler.serveUpkeep()) {
        until(later -> !scheduler.serveUpkeep());
      }
      Threads.sleepUntil(now.published().visibleAt());
      notes.stop(session.get(), job);
    }

    /** Waits for a batch of this very run, as a lost slot's positions mean nothing. */
    private void catchUp() throws SQLException {
      long before = lake.batches().latest().map(Batch::number).orElse(-1L);
      long marker = notes.requestBatch(session.get());
      until(now -> now.batch().number() > before && now.batch().end().position() >= marker);
    }

    private void survey() throws SQLException {
      Survey.Result result = Survey.Result.INCOMPLETE;
      for (int attempt = 1; result == Survey.Result.INCOMPLETE; attempt++) {
        if (attempt == 2) {
          LOG.info("waiting for a schema change that is under way in the source");
        }
        Threads.sleep(Duration.ofMillis(Math.min(2000, 100L * (attempt - 1))));
        result = new Survey(config, lake).run(session.get());
        if (result != Survey.Result.AGREES) {
          catchUp();
        }
      }
    }

    private MirrorProgress settle() {
      long complete =
          until(
                  now -> {
                    boolean copying = copy(now);
                    return !scheduler.serveRounds(now) && !copying;
                  })
              .batch()
              .number();
      long lastRound =
          until(now -> isCalm(now) && now.published().batch() >= complete).round().number();
      // A source that goes on with DDL may never be without a bridge.
      until(
          now -> {
            boolean bridging =
                now.round().number() <= lastRound + PASSES && scheduler.serveBridges(now);
            return isCalm(now) && !bridging;
          });
      if (applies) {
        boolean erase = config.eraseWithin() != null;
        until(now -> isCalm(now) && scheduler.startRegular(now, erase, Duration.ZERO));
      }
      return until(scheduler::endRounds);
    }

    /** The source goes on meanwhile, and its DDL may hold up the batch that is waited for. */
    private boolean isCalm(MirrorProgress now) {
      copy(now);
      return !scheduler.serveRounds(now);
    }

    /** Tables created since the start are left to the next job, unless a view waits for one. */
    private boolean copy(MirrorProgress now) {
      if (now.awaitsCopy(Hold.of(now.batch(), now.round(), now.published()))) {
        firstLateTable = now.batch().end().nextTableId();
      }
      return scheduler.serveCopies(now, table -> table.id() < firstLateTable);
    }

    private MirrorProgress until(Predicate<MirrorProgress> condition) {
      MirrorProgress now = scheduler.next(Duration.ZERO);
      while (!condition.test(now)) {
        now = scheduler.next(config.lake().pollInterval());
      }
      return now;
    }
  }
}
