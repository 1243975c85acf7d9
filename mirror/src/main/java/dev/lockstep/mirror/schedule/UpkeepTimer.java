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

  @StoredDocument(name = "upkeep")
  private record Times(long batch, @JsonProperty("tidied") Instant lastTurn, Instant swept) {}

  private final InstantSource clock;
  private final Lifetimes lifetimes;
  private final Documents<Times> stored;
  private @Nullable Times last;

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

  private Times store(Times times) {
    stored.put(KEY, times);
    return times;
  }
}
