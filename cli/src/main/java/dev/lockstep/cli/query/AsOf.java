package dev.lockstep.cli.query;

import java.time.Instant;

/** The moment at which a query sees the targets and the live views. */
public sealed interface AsOf {
  record Now() implements AsOf {}

  record Time(Instant time) implements AsOf {}

  record Tag(String name) implements AsOf {}
}
