package dev.lockstep.core.retention;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How long the lake keeps things.
 *
 * <p>Under {@code erase-within}, a deleted row has left the current files after a quarter of that
 * time and one upkeep. It stays for up to two query ages more: one while views may name its
 * snapshot or its changelog rows, and one while queries may read those. So each of these gets a
 * fraction, and together they leave room for the work itself.
 *
 * @param retention of change feeds and dropped tables
 * @param queryAge of the files that a running query may read
 * @param erasePeriod between rewrites of files with deleted rows, if they are to be erased
 */
public record Lifetimes(Duration retention, Duration queryAge, @Nullable Duration erasePeriod) {
  private static final Duration LONGEST_INTERVAL = Duration.ofMinutes(5);
  private static final Duration SHORTEST_INTERVAL = Duration.ofMillis(250);

  public static Lifetimes of(
      Duration retention, Duration queryAge, @Nullable Duration eraseWithin) {
    return eraseWithin == null
        ? new Lifetimes(retention, queryAge, null)
        : new Lifetimes(
            shorter(retention, eraseWithin.dividedBy(4)),
            shorter(queryAge, eraseWithin.dividedBy(8)),
            eraseWithin.dividedBy(4));
  }

  /** The time between two runs of upkeep. */
  public Duration interval() {
    Duration wanted = shorter(LONGEST_INTERVAL, shorter(retention, queryAge).dividedBy(4));
    return Collections.max(List.of(wanted, SHORTEST_INTERVAL));
  }

  /**
   * The time between two snapshots that are kept of a table which takes a commit for each batch.
   */
  public Duration snapshotSpacing() {
    return Collections.max(List.of(interval(), queryAge.dividedBy(4)));
  }

  /** The time between two searches for orphan files, which list the store. */
  public Duration sweepInterval() {
    return interval().multipliedBy(12);
  }

  private static Duration shorter(Duration one, Duration other) {
    return one.compareTo(other) < 0 ? one : other;
  }
}
