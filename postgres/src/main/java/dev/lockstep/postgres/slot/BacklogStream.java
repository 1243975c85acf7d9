package dev.lockstep.postgres.slot;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.postgres.connection.SourceConfig;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.postgres.sql.Session;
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
 * the row does, and {@link BacklogSlices} gets them in bulk. Meanwhile the stream waits at the
 * position where the backlog ends, holds the slot, and carries the confirmations.
 */
final class BacklogStream implements ChangeStream {
  private static final Logger LOG = LoggerFactory.getLogger(BacklogStream.class);
  private static final long WORTHWHILE_BYTES = 32 << 20;
  private static final int RELEASE_LOOKS = 300;
  private static final Duration RELEASE_PAUSE = Duration.ofMillis(100);

  private final SourceConfig config;
  private final BacklogSlices backlog;
  private final long end;
  private volatile SlotStream rest;
  private boolean inBacklog = true;

  private BacklogStream(SourceConfig config, BacklogSlices backlog, long end) {
    this.config = config;
    this.backlog = backlog;
    this.end = end;
    this.rest = SlotStream.open(config, end);
    backlog.start();
  }

  static ChangeStream open(SourceConfig config) {
    Session session = new Session(config);
    try {
      Slot slot = Slot.read(session.get(), config.slotName()).orElse(null);
      long end = Queries.number(session.get(), "SELECT pg_current_wal_flush_lsn() - '0/0'");
      if (slot != null && slot.holder() == 0 && end - slot.confirmed() >= WORTHWHILE_BYTES) {
        Optional<BacklogSlices> backlog =
            BacklogSlices.prepare(session, config.slotName(), slot.confirmed(), end);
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

  @Override
  public byte @Nullable [] poll() {
    if (inBacklog && backlog.isOver()) {
      if (backlog.passed() < end) {
        restartStreamAt(backlog.passed());
      }
      inBacklog = false;
    }
    return inBacklog ? backlog.next() : rest.poll();
  }

  private synchronized void restartStreamAt(long position) {
    LOG.info("streaming the last {} MB of the backlog", (end - position) >> 20);
    rest.close();
    try (Session session = new Session(config)) {
      for (int look = 0;
          look < RELEASE_LOOKS && Slot.isHeld(session.get(), config.slotName());
          look++) {
        Threads.sleep(RELEASE_PAUSE);
      }
      rest = SlotStream.open(config, position);
      // The server would start from a later position in silence.
      if (Slot.read(session.get(), config.slotName()).orElseThrow().confirmed() > position) {
        throw LockstepException.external(
            "the slot moved while this job was reading its backlog",
            "run only one job for each mirror",
            null);
      }
    } catch (SQLException e) {
      throw Queries.failure("reading the backlog broke off", e);
    }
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
