package dev.lockstep.postgres.slot;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.postgres.connection.SourceConfig;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.postgres.sql.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a large backlog through SQL, and the rest from the replication stream.
 *
 * <p>The stream makes a system call for each row, which costs the server three times what decoding
 * the row does, and {@link BacklogSlices} gets them in bulk. Meanwhile a stream that nobody reads
 * holds the slot and carries the confirmations. The server frees only WAL that the slot's reader
 * has passed, so that stream is opened anew every so often, and near the end of the backlog it is
 * told to begin there.
 */
final class BacklogStream implements ChangeStream {
  private static final Logger LOG = LoggerFactory.getLogger(BacklogStream.class);
  private static final long WORTHWHILE_BYTES = 32 << 20;
  private static final long REOPEN_AFTER_BYTES = 512 << 20;
  private static final int RELEASE_LOOKS = 1500;
  private static final Duration RELEASE_PAUSE = Duration.ofMillis(20);

  private final SourceConfig config;
  private final BacklogSlices backlog;
  private final long end;
  private volatile SlotStream rest;

  /** Where {@link #rest} begins, or 0 while it only holds the slot. */
  private long restFrom;

  private long passedAtOpening;
  private boolean inBacklog = true;

  private BacklogStream(SourceConfig config, BacklogSlices backlog, long end) {
    this.config = config;
    this.backlog = backlog;
    this.end = end;
    this.passedAtOpening = backlog.passed();
    this.restFrom = nextStart();
    this.rest = SlotStream.open(config, restFrom);
    backlog.start();
  }

  static ChangeStream open(SourceConfig config) {
    Session session = new Session(config);
    try {
      Slot slot =
          Slot.read(session.get(), config.slotName())
              .filter(found -> found.holder() == 0)
              .orElse(null);
      if (slot != null) {
        passConfirmed(session.get(), config.slotName(), slot);
        long end = Queries.number(session.get(), "SELECT pg_current_wal_flush_lsn() - '0/0'");
        Optional<BacklogSlices> backlog =
            end - slot.confirmed() < WORTHWHILE_BYTES
                ? Optional.empty()
                : BacklogSlices.prepare(session, config.slotName(), slot.confirmed(), end);
        if (backlog.isPresent()) {
          LOG.info("reading a backlog of {} MB", (end - slot.confirmed()) >> 20);
          return new BacklogStream(config, backlog.get(), end);
        }
      }
    } catch (SQLException e) {
      // Any trouble with the slot itself, the stream will report.
      LOG.debug("the backlog is left to the stream", e);
    } catch (RuntimeException e) {
      session.abort();
      throw e;
    }
    session.close();
    return SlotStream.open(config, 0);
  }

  /**
   * Takes the slot through the WAL that it keeps although that is confirmed. A stream would do so
   * too, but five times as slowly. A peek leaves the confirmed position where it is.
   */
  private static void passConfirmed(Connection source, String name, Slot slot) throws SQLException {
    if (slot.retainedBytes() - slot.lagBytes() >= WORTHWHILE_BYTES) {
      Queries.execute(source, BacklogSlices.WATCH_CLIENT);
      Queries.number(
          source,
          """
          SELECT count(*) FROM pg_logical_slot_peek_binary_changes(?::name, ?::pg_lsn, NULL, 'proto_version', '1', 'publication_names', ?)
          WHERE coalesce(current_setting('synchronized_standby_slots', true), '') = ''""",
          name,
          Boundary.lsn(slot.confirmed()),
          name);
    }
  }

  @Override
  public byte @Nullable [] poll() {
    if (!inBacklog) {
      return rest.poll();
    } else if (backlog.isOver()) {
      if (backlog.passed() < end) {
        LOG.info("streaming the last {} MB of the backlog", (end - backlog.passed()) >> 20);
      }
      if (backlog.passed() < end || restFrom != end) {
        reopen(Math.min(backlog.passed(), end));
      }
      inBacklog = false;
      return rest.poll();
    } else if (restFrom != end && backlog.passed() - passedAtOpening >= REOPEN_AFTER_BYTES) {
      reopen(nextStart());
    }
    return backlog.next();
  }

  private long nextStart() {
    return end - backlog.passed() <= REOPEN_AFTER_BYTES ? end : 0;
  }

  private synchronized void reopen(long from) {
    String name = config.slotName();
    try (Session session = new Session(config)) {
      Slot.announceReopening(session.get(), name);
      rest.close();
      for (int look = 0; look < RELEASE_LOOKS && Slot.isHeld(session.get(), name); look++) {
        Threads.sleep(RELEASE_PAUSE);
      }
      Slot slot = Slot.read(session.get(), name).orElse(null);
      if (slot != null && !slot.lost()) {
        passConfirmed(session.get(), name, slot);
      }
      rest = SlotStream.open(config, from);
      // The server would start from a later position in silence.
      if (Slot.read(session.get(), name).orElseThrow().confirmed() > backlog.passed()) {
        throw LockstepException.external(
            "the slot moved while this job was reading its backlog",
            "run only one job for each mirror",
            null);
      }
    } catch (SQLException e) {
      throw Queries.failure("reading the backlog broke off", e);
    }
    restFrom = from;
    passedAtOpening = backlog.passed();
  }

  @Override
  public int offset() {
    return inBacklog ? BacklogSlices.ROW_HEADER_BYTES : rest.offset();
  }

  @Override
  public boolean isRaw() {
    return true;
  }

  @Override
  public long caughtUpTo() {
    return inBacklog ? backlog.passed() : rest.caughtUpTo();
  }

  @Override
  public void announce(long lsn) {
    rest.announce(lsn);
  }

  @Override
  public synchronized void confirm(long lsn) {
    rest.confirm(lsn);
  }

  @Override
  public void close() {
    backlog.close();
    rest.close();
  }
}
