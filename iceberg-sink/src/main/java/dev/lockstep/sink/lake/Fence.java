package dev.lockstep.sink.lake;

import java.time.Duration;
import java.time.Instant;

/** Refuses changes to the lake once a {@link Term} has ended. */
final class Fence {
  /**
   * Each look is a request, and commits come in bursts. The wall clock times this, as it also
   * counts the time for which a whole machine was suspended.
   */
  private static final Duration TRUSTED_FOR = Duration.ofMillis(250);

  private final Term term;
  private final Journal<?> batches;
  private volatile Instant lookedAt = Instant.EPOCH;

  Fence(Term term, Journal<?> batches) {
    this.term = term;
    this.batches = batches;
  }

  void check() {
    // The time is from before the look, so that a freeze during the look earns no trust.
    Instant now = Instant.now();
    if (Duration.between(lookedAt, now).abs().compareTo(TRUSTED_FOR) > 0) {
      if (!term.isIn(batches.properties())) {
        throw Term.ended();
      }
      lookedAt = now;
    }
  }
}
