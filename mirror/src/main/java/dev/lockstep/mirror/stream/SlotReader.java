package dev.lockstep.mirror.stream;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.json.StoredFormat;
import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.mirror.capture.Capture;
import dev.lockstep.mirror.capture.CaptureEvent;
import dev.lockstep.mirror.capture.SourceProbe;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.note.Notes;
import dev.lockstep.postgres.slot.ChangeStream;
import dev.lockstep.postgres.slot.LostSlotException;
import dev.lockstep.postgres.slot.Readers;
import dev.lockstep.postgres.slot.Slot;
import dev.lockstep.postgres.sql.Session;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.Term;
import dev.lockstep.sink.upkeep.Upkeep;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Reads the slot from the lake's last batch on, and decides where batches end. */
public final class SlotReader implements Producer<CaptureEvent> {
  /** With nothing to mirror, the position is still recorded after this much WAL, to free it. */
  private static final long IDLE_BYTES = 16 << 20;

  /** The socket holds what the server sends meanwhile. Waking more often only costs CPU. */
  private static final Duration NAP = Duration.ofMillis(20);

  private static final Duration RELEASE_TIMEOUT = Duration.ofSeconds(25);
  private static final int NAPS_UNTIL_IDLE = 5;

  private final MirrorConfig config;
  private final int lanes;
  private final String job;
  private final @Nullable Boundary restored;
  private volatile @Nullable Boundary committed;
  private volatile @Nullable Capture capture;
  private volatile boolean behind;

  /**
   * @param state what {@link #state} returned at the checkpoint from which the job starts
   */
  public SlotReader(MirrorConfig config, int lanes, String job, String state) {
    this.config = config;
    this.lanes = lanes;
    this.job = job;
    this.restored =
        state.isEmpty() ? null : StoredFormat.of(Boundary.class).read(state, "the savepoint");
    this.committed = restored;
  }

  /** The last boundary that was read back from the lake, with the table versions at it. */
  @Override
  public String state() {
    Boundary boundary = committed;
    return boundary == null ? "" : StoredFormat.of(Boundary.class).write(boundary);
  }

  @Override
  public Map<String, LongSupplier> gauges() {
    return Map.of(
        "rows_read", () -> Optional.ofNullable(capture).map(Capture::rows).orElse(0L),
        "ignored_messages",
            () -> Optional.ofNullable(capture).map(Capture::ignoredMessages).orElse(0L),
        "capture_lag_seconds",
            () ->
                Optional.ofNullable(behind ? capture : null)
                    .map(Capture::commitTime)
                    .map(time -> Math.max(0, Duration.between(time, Instant.now()).toSeconds()))
                    .orElse(0L));
  }

  @Override
  public void run(Consumer<CaptureEvent> out) throws SQLException {
    try (Lake lake = Lake.open(config.lake())) {
      refuseStateAheadOf(lake);
      try (Session session = new Session(config.source())) {
        awaitRelease(session.get());
        Bootstrap.Start start = new Bootstrap(config, lake, session.get()).run();
        try {
          read(lake, session, start, out);
        } catch (LostSlotException loss) {
          new Bootstrap(config, lake, session.get()).giveUpSlot(loss);
          // The writers hold rows of a batch that will never end, which only a restart clears.
          throw LockstepException.external(
              "capture has given up its slot", "it starts again with a new one", null);
        }
      }
    }
  }

  /** The server may still be working for a job that has just died. */
  private void awaitRelease(Connection source) throws SQLException {
    Instant deadline = Instant.now().plus(RELEASE_TIMEOUT);
    while (Slot.isHeld(source, config.slotName()) && deadline.isAfter(Instant.now())) {
      Threads.sleep(NAP.multipliedBy(5));
    }
  }

  private void refuseStateAheadOf(Lake lake) {
    long latest = lake.batches().latest().map(Batch::number).orElse(-1L);
    if (restored != null && restored.batch() > latest) {
      throw LockstepException.refused(
          "the job's state is at batch "
              + restored.batch()
              + ", and "
              + (latest < 0 ? "the lake is empty" : "the lake at batch " + latest),
          "check the lake in the config; to go on from the lake as it is, start without the savepoint");
    }
  }

  private void read(Lake lake, Session session, Bootstrap.Start start, Consumer<CaptureEvent> out)
      throws SQLException {
    Notes notes = new Notes(config, lake);
    try (ChangeStream stream = Readers.open(config.source());
        Confirmer confirmer =
            new Confirmer(lake, notes, stream, boundary -> committed = boundary)) {
      // Only now is the slot ours alone. Whoever had it may have gone on until a moment ago.
      long confirmed = Slot.read(session.get(), config.slotName()).map(Slot::confirmed).orElse(0L);
      if (confirmed != start.confirmed() || confirmed > start.boundary().position()) {
        throw LockstepException.external(
            "the slot moved while this job was starting", "run only one job for each mirror", null);
      }
      Term.claim(lake, job);
      SourceProbe probe =
          new SessionProbe(session, config.name(), start.reported(), stream.isRaw());
      Capture reading =
          new Capture(
              new Capture.Setting(config, notes, start.confirmed(), lanes, job, probe),
              start.boundary(),
              out);
      committed = start.boundary();
      capture = reading;
      pump(lake, stream, reading, confirmer);
      confirmer.awaitIdle();
    }
  }

  private void pump(Lake lake, ChangeStream stream, Capture reading, Confirmer confirmer) {
    long interval = config.captureInterval().toNanos();
    long pruneInterval = config.lifetimes().interval().toNanos();
    long endedAt = System.nanoTime();
    long lookedAt = endedAt;
    long prunedAt = endedAt - pruneInterval;
    long naps = 0;
    while (!reading.isStopped()) {
      byte[] message = poll(stream);
      if (message != null) {
        reading.accept(message, stream.offset());
        naps = 0;
      } else {
        reading.caughtUp(stream.caughtUpTo());
        Threads.sleep(NAP);
        naps++;
      }
      if (behind != (naps < NAPS_UNTIL_IDLE)) {
        behind = naps < NAPS_UNTIL_IDLE;
      }
      if (reading.isStopped() || !reading.isAtBoundary() || !confirmer.isIdle()) {
        continue;
      }
      long now = System.nanoTime();
      // Batches that are waited for come at once, but must leave time for other work than commits.
      long least =
          reading.isAwaited() ? Math.min(interval, 2 * confirmer.lastCommitNanos()) : interval;
      boolean due = now - endedAt >= least;
      if (due && (isWorthABatch(reading) || now - lookedAt >= interval)) {
        reading.lookForGaps();
        lookedAt = now;
      }
      if (due && isWorthABatch(reading)) {
        confirmer.expect(reading.endBatch());
        Failpoint.BATCH_ENDED.reach();
        endedAt = now;
      } else if (now - prunedAt >= pruneInterval) {
        prune(lake, reading);
        prunedAt = now;
      }
    }
  }

  private static boolean isWorthABatch(Capture reading) {
    return reading.hasNews() || reading.unrecordedBytes() >= IDLE_BYTES;
  }

  /** The driver takes in a whole message at once, so its size is known only by this failure. */
  private static byte @Nullable [] poll(ChangeStream stream) {
    try {
      return stream.poll();
    } catch (OutOfMemoryError e) {
      throw new LostSlotException(
          LostSlotException.Kind.CHANGE,
          "a change does not fit the job's heap (a larger one may do)");
    }
  }

  private void prune(Lake lake, Capture reading) {
    reading.prune(
        lake.latestRound(),
        new Upkeep(lake, config.lifetimes())::mayPurge,
        Instant.now().minus(config.lifetimes().retention()));
  }
}
