package dev.lockstep.postgres.slot;

import dev.lockstep.postgres.connection.SourceConfig;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** The messages of a mirror's slot, from its confirmed position on. */
public interface ChangeStream extends AutoCloseable {
  /** Another way to read the slot, found by {@link ServiceLoader}. */
  interface Provider {
    String name();

    ChangeStream open(SourceConfig config);
  }

  /**
   * The next message of pgoutput's protocol 1, or null if none is waiting. It may wait while the
   * server decodes a slice of a backlog.
   */
  byte @Nullable [] poll();

  /** Where the message begins in the array that {@link #poll} last returned. */
  default int offset() {
    return 0;
  }

  /** Whether its text is in the database's own encoding, and not always in UTF-8. */
  default boolean isRaw() {
    return false;
  }

  /** A position up to which {@link #poll} has returned every transaction, or 0. */
  long caughtUpTo();

  /** Shows in the source that a batch up to here awaits its commit, if this reader can. */
  default void announce(long lsn) {}

  /** Lets the source discard its WAL up to here, and no further. Any thread may call this. */
  void confirm(long lsn);

  @Override
  void close();
}
