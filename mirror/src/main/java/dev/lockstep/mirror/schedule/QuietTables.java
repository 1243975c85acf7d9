package dev.lockstep.mirror.schedule;

import dev.lockstep.core.retention.Lifetimes;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.TableStatus;
import dev.lockstep.mirror.apply.UpkeepTask;
import dev.lockstep.sink.round.MirrorProgress;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Spares the tables that have not changed most turns of upkeep. A change leaves work for a while,
 * as its snapshots expire and its orphans are swept, for which one turn in a query age is enough.
 * After that only trimming is left, and that may be late, unless rows are to be erased in time.
 */
final class QuietTables {
  /** Unpinning, expiry, and the expiry of what upkeep itself has merged each wait one query age. */
  private static final int QUERY_AGES_OF_WORK = 3;

  private static final int TURNS_PER_RETENTION = 8;

  /**
   * @param state a value that differs once the table has changed
   */
  private record Seen(Object state, Instant changedAt, Instant servedAt) {}

  private final InstantSource clock;
  private final Lifetimes lifetimes;
  private Map<Integer, Seen> seen = Map.of();

  QuietTables(InstantSource clock, Lifetimes lifetimes) {
    this.clock = clock;
    this.lifetimes = lifetimes;
  }

  /** The tasks of a turn that are worth doing. A quiet table's rare turn always sweeps. */
  List<UpkeepTask> select(List<UpkeepTask> turn, MirrorProgress progress) {
    if (turn.isEmpty() || lifetimes.erasePeriod() != null) {
      return turn;
    }
    Instant now = clock.instant();
    Duration workLasts =
        lifetimes.queryAge().multipliedBy(QUERY_AGES_OF_WORK).plus(lifetimes.sweepInterval());
    Duration quietInterval = lifetimes.retention().dividedBy(TURNS_PER_RETENTION);
    Map<Integer, Object> states = states(progress);
    Map<Integer, Seen> next = new HashMap<>();
    List<UpkeepTask> selected = new ArrayList<>();
    for (UpkeepTask task : turn) {
      Object state = states.getOrDefault(task.table(), now);
      Seen before = seen.get(task.table());
      boolean changed = before == null || !before.state().equals(state);
      if (before == null || changed) {
        before = new Seen(state, now, now);
      }
      boolean quiet = before.changedAt().plus(workLasts).isBefore(now);
      boolean waits =
          quiet
              ? before.servedAt().plus(quietInterval).isAfter(now)
              : !changed
                  && !task.sweep()
                  && before.servedAt().plus(lifetimes.queryAge()).isAfter(now);
      if (waits) {
        next.put(task.table(), before);
      } else {
        selected.add(new UpkeepTask(task.subject(), task.table(), task.sweep() || quiet));
        next.put(task.table(), new Seen(state, before.changedAt(), now));
      }
    }
    seen = next;
    return selected;
  }

  /** Leaves out the tables that are not live, whose failures may leave files at any time. */
  private static Map<Integer, Object> states(MirrorProgress progress) {
    Map<Integer, Object> states = new HashMap<>();
    states.put(UpkeepTask.NO_TABLE, List.of(progress.batch().number(), progress.round().number()));
    Map<Integer, AppliedTable> applied = progress.round().byId();
    for (MirroredTable table : progress.batch().end().tables()) {
      Optional<Long> snapshot =
          Optional.ofNullable(applied.get(table.id())).map(AppliedTable::snapshotId);
      states.put(table.id(), List.of(progress.batch().mark(table), snapshot));
    }
    TableStatus.of(progress.batch(), progress.round()).stream()
        .filter(status -> status.state() != TableStatus.State.LIVE)
        .forEach(status -> states.remove(status.table().id()));
    return states;
  }
}
