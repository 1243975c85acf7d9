package dev.lockstep.mirror.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.retention.Lifetimes;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Round;
import dev.lockstep.mirror.apply.UpkeepTask;
import dev.lockstep.sink.round.MirrorProgress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Which of the turns of upkeep a table gets, at the default settings. */
class QuietTablesTest {
  private static final MirroredTable TABLE = Lakes.table(1, "a", 1);
  private static final List<UpkeepTask> TURN =
      List.of(
          new UpkeepTask(UpkeepTask.Subject.TARGET, 1, false),
          new UpkeepTask(UpkeepTask.Subject.CHANGELOG, 1, false));
  private static final int TURNS_IN_AN_HOUR = 12;

  private final FakeClock clock = new FakeClock();
  private QuietTables quiet = new QuietTables(clock, lifetimes(null));

  @Test
  void oneInAQueryAgeWhileItsLastChangeLeavesWorkAndThenOneADayWithASweep() {
    assertThat(tasksIn(2, at(1, Map.of()))).hasSize(2 * 4);
    tasksIn(1, at(1, Map.of()));

    assertThat(tasksIn(24, at(1, Map.of()))).hasSize(2).allMatch(UpkeepTask::sweep);
  }

  @Test
  void theNextAfterEachChange() {
    tasksIn(5, at(1, Map.of()));

    for (int batch = 2; batch < 5; batch++) {
      clock.advance(Duration.ofMinutes(5));
      assertThat(quiet.select(TURN, at(batch, Map.of()))).isEqualTo(TURN);
    }
  }

  @Test
  void allWhileItFails() {
    assertThat(tasksIn(5, at(1, Map.of(1, "no room")))).hasSize(2 * 5 * TURNS_IN_AN_HOUR);
  }

  @Test
  void allIfRowsAreToBeErased() {
    quiet = new QuietTables(clock, lifetimes(Duration.ofDays(30)));

    assertThat(tasksIn(5, at(1, Map.of()))).hasSize(2 * 5 * TURNS_IN_AN_HOUR);
  }

  private List<UpkeepTask> tasksIn(int hours, MirrorProgress progress) {
    List<UpkeepTask> tasks = new ArrayList<>();
    for (int turn = 0; turn < hours * TURNS_IN_AN_HOUR; turn++) {
      clock.advance(Duration.ofMinutes(5));
      tasks.addAll(quiet.select(TURN, progress));
    }
    return tasks;
  }

  private static MirrorProgress at(long number, Map<Integer, String> failures) {
    Batch batch = Lakes.batch(number, TABLE);
    List<AppliedTable> applied = List.of(Lakes.applied(batch, TABLE));
    return new MirrorProgress(
        batch,
        new Round(number, number, applied, Set.of(), null, failures),
        Lakes.published(batch));
  }

  private static Lifetimes lifetimes(Duration eraseWithin) {
    return Lifetimes.of(Duration.ofDays(7), Duration.ofMinutes(30), eraseWithin);
  }
}
