package dev.lockstep.mirror.schedule;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.lockstep.core.json.StoredDocument;
import dev.lockstep.core.retention.Lifetimes;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.mirror.apply.UpkeepTask;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says when upkeep is due. The times are kept in the lake, so that short runs get their turn. */
final class UpkeepTimer {
  private static final String KEY = "last";
  private static final int BATCHES_PER_MERGE = 64;
  private static final int BATCHES_OF_A_BUSY_TABLE = 4;

  @StoredDocument(name = "upkeep")
  private record Times(long batch, @JsonProperty("tidied") Instant lastTurn, Instant swept) {}

  private final InstantSource clock;
  private final Lifetimes lifetimes;
  private final Documents<Times> stored;
  private @Nullable Times last;
  private long mergedAt = -1;

  UpkeepTimer(InstantSource clock, Lifetimes lifetimes, Lake lake) {
    this.clock = clock;
    this.lifetimes = lifetimes;
    this.stored = new Documents<>(lake, "upkeep", Times.class);
  }

  /** The tasks of a turn, if one is due, which then counts as taken. */
  List<UpkeepTask> takeTurn(Batch batch) {
    Instant now = clock.instant();
    if (last == null) {
      last = stored.get(KEY).orElseGet(() -> store(new Times(batch.number(), now, now)));
    }
    if (last.lastTurn().plus(lifetimes.interval()).isAfter(now)) {
      return List.of();
    }
    boolean sweep = !last.swept().plus(lifetimes.sweepInterval()).isAfter(now);
    List<UpkeepTask> tasks = new ArrayList<>();
    for (MirroredTable table : batch.end().tables()) {
      tasks.add(new UpkeepTask(UpkeepTask.Subject.TARGET, table.id(), sweep));
      tasks.add(new UpkeepTask(UpkeepTask.Subject.CHANGELOG, table.id(), sweep));
    }
    tasks.add(new UpkeepTask(UpkeepTask.Subject.MIRROR, UpkeepTask.NO_TABLE, sweep));
    Times times = new Times(batch.number(), now, sweep ? now : last.swept());
    last = times.batch() == last.batch() ? times : store(times);
    return tasks;
  }

  /**
   * The changelogs to merge between two turns. Each batch gives a changelog a file that every query
   * of its view opens, so a short {@code capture-interval} cannot wait for the clock.
   */
  List<UpkeepTask> takeMerges(Batch batch) {
    long since = mergedAt < 0 ? batch.number() : mergedAt;
    boolean due = batch.number() >= since + BATCHES_PER_MERGE;
    mergedAt = due ? batch.number() : since;
    return !due
        ? List.of()
        : batch.end().tables().stream()
            .filter(
                table ->
                    batch.totals(table.id()).batch() > batch.number() - BATCHES_OF_A_BUSY_TABLE)
            .map(table -> new UpkeepTask(UpkeepTask.Subject.CHANGELOG, table.id(), false))
            .toList();
  }

  private Times store(Times times) {
    stored.put(KEY, times);
    return times;
  }
}
