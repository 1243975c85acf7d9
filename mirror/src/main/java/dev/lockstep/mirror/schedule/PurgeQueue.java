package dev.lockstep.mirror.schedule;

import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.mirror.apply.UpkeepTask;
import dev.lockstep.sink.round.MirrorProgress;
import dev.lockstep.sink.upkeep.ColumnPurge;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Picks the tables whose purge is ready. It does not wait for their next turn of upkeep. */
final class PurgeQueue {
  private static final Duration FIRST_RETRY = Duration.ofSeconds(2);

  private final Backoff<Long> attempts;

  /** By table id, the request that was last served, unless that has failed. */
  private final Map<Integer, Long> served = new ConcurrentHashMap<>();

  PurgeQueue(InstantSource clock) {
    this.attempts = new Backoff<>(clock, FIRST_RETRY);
  }

  List<UpkeepTask> take(MirrorProgress now) {
    List<UpkeepTask> tasks = new ArrayList<>();
    for (MirroredTable table : now.batch().end().tables()) {
      long request = table.past().purge();
      if (request != served.getOrDefault(table.id(), 0L)
          && ColumnPurge.isReady(table, now.round().byId().get(table.id()))
          && attempts.tryAttempt(request)) {
        served.put(table.id(), request);
        tasks.add(new UpkeepTask(UpkeepTask.Subject.TARGET, table.id(), false));
      }
    }
    return tasks;
  }

  /** Any thread may tell how a task has ended. */
  void ended(UpkeepTask task, boolean succeeded) {
    if (!succeeded && task.subject() == UpkeepTask.Subject.TARGET) {
      served.remove(task.table());
    }
  }
}
