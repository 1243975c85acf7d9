package dev.lockstep.sink.commit;

import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Refusal;
import dev.lockstep.core.state.Round;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.Watermarks;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;

/**
 * Decides when a batch becomes visible. Capture asks after each batch and apply after each round,
 * as either may be the last thing that the batch was waiting for.
 */
public final class Publisher {
  /** The watermarks must still have the row from which a margin is counted. */
  private static final Duration LONGEST_MARGIN = Duration.ofMinutes(1);

  private final Lake lake;
  private final Watermarks watermarks;
  private final Duration visibilityDelay;
  private final Duration maxHold;

  public Publisher(Lake lake, Duration visibilityDelay, Duration maxHold) {
    this.lake = lake;
    this.watermarks = new Watermarks(lake);
    this.visibilityDelay = visibilityDelay;
    this.maxHold = maxHold;
  }

  public Watermarks watermarks() {
    return watermarks;
  }

  /**
   * How long after a watermark takes effect a query may still be planned against the one before.
   */
  public Duration margin() {
    return Collections.min(List.of(visibilityDelay, LONGEST_MARGIN));
  }

  /** The tables that hold this batch back, if they have not yet done so for too long. */
  public Hold hold(Batch batch, Round round, Watermarks.Published published) {
    Hold hold = Hold.of(batch, round, published);
    boolean stands =
        !hold.isEmpty()
            && lake.batches()
                .get(published.batch() + 1)
                .filter(first -> first.committedAt().plus(maxHold).isAfter(Instant.now()))
                .isPresent();
    return stands ? hold : new Hold(List.of());
  }

  /** Publishes a batch that has been rolled forward, unless a table holds it back. */
  public Watermarks.Published offer(Batch batch) {
    Watermarks.Published published = watermarks.read();
    if (published.batch() >= batch.number()) {
      return published;
    }
    Round round = lake.latestRound();
    if (hold(batch, round, published).isEmpty()) {
      published = watermarks.publish(batch, visibilityDelay, Refusal.byTable(batch, round));
      Failpoint.WATERMARKS_WRITTEN.reach();
    }
    return published;
  }
}
