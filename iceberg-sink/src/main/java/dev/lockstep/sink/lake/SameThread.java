package dev.lockstep.sink.lake;

import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.SnapshotUpdate;

/**
 * Has a new snapshot's manifests read and written by the thread that commits it.
 *
 * <p>Iceberg hands each such step to one pool, with a thread for each core, and looks for its end
 * every 10 ms. So a commit would spend most of its time asleep, and however many tables commit side
 * by side, only that many would be writing to the store.
 */
public final class SameThread extends AbstractExecutorService {
  private static final SameThread INSTANCE = new SameThread();

  private SameThread() {}

  public static <T extends SnapshotUpdate<T>> T runs(T update) {
    return update.scanManifestsWith(INSTANCE).writeManifestsWith(INSTANCE, 1);
  }

  @Override
  public void execute(Runnable task) {
    task.run();
  }

  @Override
  public void shutdown() {}

  @Override
  public List<Runnable> shutdownNow() {
    return List.of();
  }

  @Override
  public boolean isShutdown() {
    return false;
  }

  @Override
  public boolean isTerminated() {
    return false;
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) {
    return false;
  }
}
