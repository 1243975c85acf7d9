package dev.lockstep.job;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Note;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.config.PortableConfig;
import dev.lockstep.mirror.copy.Survey;
import dev.lockstep.mirror.note.Notes;
import dev.lockstep.mirror.rules.FollowedConfig;
import dev.lockstep.mirror.stream.OlderJob;
import dev.lockstep.postgres.slot.Slot;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.Watermarks;
import dev.lockstep.sink.round.MirrorProgress;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntPredicate;

/** Brings the lake up to the present: through the job that is running, or else by running one. */
public final class CatchUp {
  /** How often to make sure that the job that is waited for is still there. */
  private static final Duration CHECK_PERIOD = Duration.ofSeconds(5);

  private CatchUp() {}

  /**
   * Returns a batch that holds all that was committed before the call, with its copies installed.
   * It changes no selection, rule or name, and refuses to run a job with a config that would.
   */
  public static Batch now(PortableConfig config) {
    return now(config, id -> true);
  }

  /** The same, but a running job's copies of the tables with other ids are not waited for. */
  public static Batch now(PortableConfig config, IntPredicate wanted) {
    return catchUp(config, wanted, lake -> FollowedConfig.require(config.resolve(), lake));
  }

  private static Batch catchUp(
      PortableConfig config, IntPredicate wanted, Consumer<Lake> beforeJob) {
    MirrorConfig mirror = config.resolve();
    try (Lake lake = Lake.open(mirror.lake())) {
      return awaitRunningJob(mirror, lake, wanted)
          .flatMap(
              batch ->
                  batch.end().tables().isEmpty() && survey(mirror, lake)
                      ? awaitRunningJob(mirror, lake, wanted)
                      : Optional.of(batch))
          .orElseGet(
              () -> {
                beforeJob.accept(lake);
                try (EmbeddedJob job = EmbeddedJob.start(config, Goal.CAPTURE)) {
                  job.await();
                }
                return lake.batches().latest().orElseThrow();
              });
    }
  }

  /** Returns when these tables have been copied again and installed, or have failed to be. */
  public static void resync(PortableConfig config, Set<Integer> tableIds) {
    post(config.resolve(), new Note.Resync(tableIds), "a resync");
    catchUp(config, tableIds::contains, lake -> {});
  }

  private static void post(MirrorConfig mirror, Note note, String what) {
    try (Lake lake = Lake.open(mirror.lake());
        Connection source = mirror.source().connect()) {
      OlderJob.refuse(mirror, lake, source);
      new Notes(mirror, lake).post(source, note);
    } catch (SQLException e) {
      throw Queries.failure("cannot ask for " + what, e);
    }
  }

  /**
   * Returns when capture has taken in a request to purge, and all that it made urgent is applied.
   */
  public static Batch purge(PortableConfig config, Set<Integer> tableIds) {
    post(config.resolve(), new Note.Purge(tableIds), "a purge");
    return now(config, tableIds::contains);
  }

  /** Lets a job that is running catch up. Returns whether there is one. */
  public static boolean ifRunning(MirrorConfig mirror, Lake lake) {
    return isRunning(mirror) && awaitRunningJob(mirror, lake, id -> false).isPresent();
  }

  /** A source that is down has no job reading it. */
  public static boolean isRunning(MirrorConfig mirror) {
    try (Connection source = mirror.source().connect()) {
      return Slot.isBeingRead(source, mirror.slotName());
    } catch (SQLException e) {
      return false;
    } catch (LockstepException e) {
      if (e.kind() != LockstepException.Kind.EXTERNAL) {
        throw e;
      }
      return false;
    }
  }

  /** A new job may have yet to look for its tables. Returns whether there are any to wait for. */
  private static boolean survey(MirrorConfig mirror, Lake lake) {
    try (Connection source = mirror.source().connect()) {
      return new Survey(mirror, lake).run(source) != Survey.Result.AGREES;
    } catch (SQLException e) {
      throw Queries.failure("cannot read the source's catalog", e);
    }
  }

  private static Optional<Batch> awaitRunningJob(
      MirrorConfig mirror, Lake lake, IntPredicate wanted) {
    try (Connection source = mirror.source().connect()) {
      if (!Slot.isHeld(source, mirror.slotName())) {
        return Optional.empty();
      }
      long marker = new Notes(mirror, lake).requestBatch(source);
      Watermarks watermarks = new Watermarks(lake);
      Instant checkedAt = Instant.now();
      long complete = Long.MAX_VALUE;
      while (true) {
        MirrorProgress now = MirrorProgress.read(lake, watermarks).orElse(null);
        if (now != null && now.batch().end().position() >= marker && isSettled(now, wanted)) {
          complete = Math.min(complete, now.batch().number());
        }
        if (now != null && now.published().batch() >= complete) {
          Batch published = lake.batches().get(now.published().batch()).orElse(null);
          if (published != null) {
            return Optional.of(published);
          }
        } else if (checkedAt.plus(CHECK_PERIOD).isBefore(Instant.now())) {
          if (!Slot.isHeld(source, mirror.slotName())) {
            return Optional.empty();
          }
          checkedAt = Instant.now();
        }
        Threads.sleep(mirror.lake().pollInterval());
      }
    } catch (SQLException e) {
      throw Queries.failure("cannot wait for the job", e);
    }
  }

  /**
   * Whether all that is still to do has failed. A failure from before a new copy does not count.
   */
  private static boolean isSettled(MirrorProgress now, IntPredicate wanted) {
    return now.urgent().stream()
            .allMatch(
                table ->
                    now.round().failures().containsKey(table.id())
                        && now.round().batch() >= table.epoch())
        && now.batch().end().tables().stream()
            .noneMatch(
                table ->
                    wanted.test(table.id())
                        && table.isFollowed()
                        && table.awaited() != null
                        && table.awaited().failure() == null);
  }
}
