package dev.lockstep.mirror.stream;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.mirror.capture.Capture;
import dev.lockstep.mirror.note.Notes;
import dev.lockstep.postgres.slot.ChangeStream;
import dev.lockstep.sink.lake.Lake;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.function.Consumer;

/**
 * Waits for each batch to show in the lake, and only then confirms it to the slot. Nothing that the
 * job holds in memory, or in a checkpoint, can make the source discard WAL.
 */
final class Confirmer implements AutoCloseable {
  private final Lake lake;
  private final Notes notes;
  private final ChangeStream stream;
  private final Consumer<Boundary> listener;
  private final ExecutorService thread = Threads.pool("lockstep-confirm", 1);
  private Future<?> pending = CompletableFuture.completedFuture(null);
  private volatile long lastCommitNanos;

  Confirmer(Lake lake, Notes notes, ChangeStream stream, Consumer<Boundary> listener) {
    this.lake = lake;
    this.notes = notes;
    this.stream = stream;
    this.listener = listener;
  }

  void expect(Capture.Ended batch) {
    long ended = System.nanoTime();
    stream.announce(batch.boundary().position());
    pending =
        thread.submit(
            () -> {
              Boundary recorded = recorded(batch.boundary().batch());
              if (recorded.position() != batch.boundary().position()) {
                throw LockstepException.external(
                    "another job has committed batch " + batch.boundary().batch(),
                    "run only one job for each mirror",
                    null);
              }
              lastCommitNanos = System.nanoTime() - ended;
              listener.accept(recorded);
              stream.confirm(recorded.position());
              Failpoint.SLOT_CONFIRMED.reach();
              notes.discard(batch.notes());
            });
  }

  /** Whether every batch that has ended is committed. */
  boolean isIdle() {
    if (pending.isDone()) {
      Threads.join(pending);
      return true;
    }
    return false;
  }

  void awaitIdle() {
    Threads.join(pending);
  }

  /** How long the last batch took from its end to its commit. */
  long lastCommitNanos() {
    return lastCommitNanos;
  }

  private Boundary recorded(long batch) {
    while (true) {
      Boundary latest = lake.batches().latest().orElseThrow().end();
      if (latest.batch() >= batch) {
        return latest;
      }
      Threads.sleep(lake.settings().pollInterval());
    }
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }
}
