package dev.lockstep.bench;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.postgres.sql.Queries;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Commits a scenario's transactions as fast as one session can, and pauses while the oldest one
 * that the lake lacks is too old. The lake so sets the rate, and one run finds it.
 *
 * <p>The limit is where the load stops, and not the most that the lag can be: a contender that is
 * much slower than the load still has to read all that was written before the pause.
 */
final class PacedLoad {
  private static final Duration LAG_LIMIT = Duration.ofSeconds(15);
  private static final Duration PAUSE = Duration.ofMillis(20);
  private static final int TRANSACTIONS_PER_SLICE = 100;

  /**
   * @param pausedShare of the window, from 0 to 1
   */
  record Result(double longestLagSeconds, double pausedShare) {}

  /** Each transaction counts as made at the start of its slice, so no lag is understated. */
  private record Slice(long until, long startNanos) {}

  private final SourceDatabase source;
  private final long first;
  private volatile long committed;

  /**
   * @param first the number of its first transaction
   */
  PacedLoad(SourceDatabase source, long first) {
    this.source = source;
    this.first = first;
  }

  /** Another thread tells it here how many transactions the lake has. */
  void lakeHas(long transactions) {
    committed = transactions;
  }

  Result run(Duration window) throws IOException, SQLException {
    try (Connection session = source.server().connect(source.name())) {
      Queries.execute(session, "SET synchronous_commit = off");
      Deque<Slice> uncommitted = new ArrayDeque<>();
      long next = first;
      long longestLag = 0;
      long paused = 0;
      long start = System.nanoTime();
      for (long now = start; now - start < window.toNanos(); now = System.nanoTime()) {
        while (!uncommitted.isEmpty() && uncommitted.getFirst().until() <= committed) {
          uncommitted.removeFirst();
        }
        long lag = uncommitted.isEmpty() ? 0 : now - uncommitted.getFirst().startNanos();
        longestLag = Math.max(longestLag, lag);
        if (lag > LAG_LIMIT.toNanos()) {
          Threads.sleep(PAUSE);
          paused += System.nanoTime() - now;
        } else {
          long until = next + TRANSACTIONS_PER_SLICE;
          Queries.execute(session, source.scenario().transactions(next, until));
          uncommitted.addLast(new Slice(until, now));
          next = until;
        }
      }
      return new Result(longestLag / 1e9, (double) paused / (System.nanoTime() - start));
    }
  }
}
