package dev.lockstep.sink.part;

/**
 * A piece of the work on one table, which any worker can do. It and its result are records that
 * travel as JSON, of a few megabytes at most. It commits nothing, and it may run twice, as a lost
 * worker's part goes to another.
 */
public interface Part<R> {
  R run(Stores stores);

  Class<R> resultType();

  /** Whether it may take any time, so that other parts must not wait for its worker. */
  default boolean unbounded() {
    return false;
  }
}
