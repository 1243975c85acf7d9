package dev.lockstep.mirror.schedule;

import static java.util.Objects.requireNonNull;

import dev.lockstep.mirror.apply.UpkeepTask;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntPredicate;

/** Starts upkeep, a few tasks of each subject at a time, and never two on the same table. */
final class UpkeepQueue {
  private record Key(UpkeepTask.Subject subject, int table) {}

  private final int mostAtOnce;
  private final Function<UpkeepTask, CompletableFuture<?>> start;
  private final Map<Key, UpkeepTask> waiting = new LinkedHashMap<>();
  private final Map<Key, CompletableFuture<?>> running = new HashMap<>();

  UpkeepQueue(int mostAtOnce, Function<UpkeepTask, CompletableFuture<?>> start) {
    this.mostAtOnce = mostAtOnce;
    this.start = start;
  }

  /** A task that still waits from an earlier turn keeps its place, and its sweep. */
  void add(List<UpkeepTask> tasks) {
    for (UpkeepTask task : tasks) {
      waiting.merge(
          new Key(task.subject(), task.table()), task, (old, next) -> old.sweep() ? old : next);
    }
  }

  /**
   * Starts what can be started, and returns whether any task is left.
   *
   * @param isApplied tells the tables whose targets must be left alone, as upkeep would take an
   *     apply's new files for orphans
   */
  boolean serve(IntPredicate isApplied) {
    running.values().removeIf(CompletableFuture::isDone);
    for (Key key : List.copyOf(waiting.keySet())) {
      if (hasRoomFor(key)
          && !(key.subject() == UpkeepTask.Subject.TARGET && isApplied.test(key.table()))) {
        running.put(key, start.apply(requireNonNull(waiting.remove(key))));
      }
    }
    return !running.isEmpty() || !waiting.isEmpty();
  }

  boolean worksOnTarget(int table) {
    return running.containsKey(new Key(UpkeepTask.Subject.TARGET, table));
  }

  private boolean hasRoomFor(Key key) {
    return running.keySet().stream().noneMatch(other -> other.table() == key.table())
        && running.keySet().stream().filter(other -> other.subject() == key.subject()).count()
            < mostAtOnce;
  }
}
