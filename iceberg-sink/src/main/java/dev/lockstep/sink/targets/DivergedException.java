package dev.lockstep.sink.targets;

/** A target and its changelog do not add up to the source's table. Only a new copy mends that. */
public final class DivergedException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public DivergedException(String reason) {
    super(reason);
  }
}
