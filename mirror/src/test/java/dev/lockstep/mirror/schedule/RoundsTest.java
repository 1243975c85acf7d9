package dev.lockstep.mirror.schedule;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Round;
import dev.lockstep.sink.commit.Hold;
import dev.lockstep.sink.round.ApplyJob;
import dev.lockstep.sink.round.MirrorProgress;
import dev.lockstep.sink.round.Outcome;
import dev.lockstep.sink.round.Results;
import dev.lockstep.sink.upkeep.Compaction;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The scheduler's decisions, with applies and rounds that end when the test says so. */
class RoundsTest implements Rounds.Actions {
  private static final MirroredTable A = Lakes.table(1, "a", 1);
  private static final MirroredTable B = Lakes.table(2, "b", 1);
  private static final MirroredTable C = Lakes.table(3, "c", 1);

  private record Started(ApplyJob job, CompletableFuture<Outcome> outcome) {}

  private final FakeClock clock = new FakeClock();
  private final Rounds rounds =
      new Rounds(clock, this, Duration.ofSeconds(10), Duration.ofHours(1));
  private final Map<Integer, Started> running = new TreeMap<>();
  private final List<Results> recorded = new ArrayList<>();
  private final Set<Integer> inUpkeep = new HashSet<>();
  private Batch latest = Lakes.batch(1, A, B, C);
  private Batch published = latest;
  private boolean lakeIsDown;
  private Round round =
      new Round(
          1,
          1,
          Stream.of(A, B, C).map(table -> Lakes.applied(latest, table)).toList(),
          Set.of(),
          new Round.Finished(1, 1, null, Instant.EPOCH, Map.of(1, 1L, 2, 1L, 3, 1L)),
          Map.of());

  @Test
  void recordsQuickAppliesInOneRound() {
    regularRoundAt(2);
    end(1);
    end(2);
    assertThat(recorded).isEmpty();
    end(3);
    assertThat(recorded)
        .singleElement()
        .satisfies(results -> assertThat(results.outcomes()).hasSize(3));
    assertThat(step()).isFalse();
  }

  @Test
  void leavesASlowApplyBehindAndRemembersWhereTheOthersStood() {
    regularRoundAt(2);
    end(1);
    end(2);
    gather();
    regularRoundAt(3);
    assertThat(batchesBeingApplied()).isEqualTo(Map.of(1, 3L, 2, 3L, 3, 2L));
    end(1);
    end(2);
    gather();
    end(3);
    Results.Barrier barrier = last().barrier();
    assertThat(barrier.batch().number()).isEqualTo(2);
    assertThat(barrier.snapshots()).isEqualTo(Map.of(1, 2L, 2, 2L));
    assertThat(step()).isFalse();
  }

  @Test
  void appliesATableInUpkeepWhenThatHasEnded() {
    inUpkeep.add(3);
    regularRoundAt(2);
    end(1);
    end(2);
    assertThat(step()).isTrue();
    assertThat(running).isEmpty();
    inUpkeep.clear();
    step();
    assertThat(batchesBeingApplied()).isEqualTo(Map.of(3, 2L));
  }

  @Test
  void takesNoTablePastARoundThatStillWaitsForIt() {
    inUpkeep.add(3);
    regularRoundAt(2);
    end(1);
    end(2);
    gather();
    inUpkeep.clear();
    regularRoundAt(3);
    assertThat(batchesBeingApplied()).isEqualTo(Map.of(1, 3L, 2, 3L, 3, 2L));
  }

  @Test
  void showsTheTablesThatHoldTheWatermarkTogether() {
    latest = Lakes.batch(2, Lakes.table(1, "a", 2), Lakes.table(2, "b", 2), C);
    step();
    end(1);
    gather();
    assertThat(recorded).allSatisfy(results -> assertThat(results.outcomes()).isEmpty());
    end(2);
    assertThat(last().outcomes()).hasSize(2);
  }

  @Test
  void movesNoTargetUntilAllThatTradeNamesHaveTheirRows() {
    regularRoundAt(2);
    end(2);
    end(3);
    gather();
    latest = Lakes.batch(3, Lakes.table(1, "b", 3), Lakes.table(2, "a", 3), Lakes.table(3, "d", 3));
    published = latest;
    step();
    end(2);
    end(3);
    gather();
    assertThat(last().outcomes()).extracting(Outcome::table).containsExactly(3);
    assertThat(last().unmoved()).containsExactlyInAnyOrder(1, 2);
    end(1);
    assertThat(last().outcomes()).extracting(Outcome::table).containsExactly(1);
    assertThat(last().unmoved()).containsExactlyInAnyOrder(1, 2);
    step();
    assertThat(batchesBeingApplied()).isEqualTo(Map.of(1, 3L));
    end(1);
    assertThat(last().outcomes()).hasSize(2);
    assertThat(last().unmoved()).isEmpty();
  }

  @Test
  void givesNoNewTableTheNameOfOneThatWaitsInAHold() {
    latest =
        Lakes.batch(2, Lakes.table(1, "old", 2), Lakes.table(2, "b", 2), C, Lakes.table(4, "a", 2));
    step();

    end(1);
    end(4);
    gather();
    assertThat(recorded).allSatisfy(results -> assertThat(results.unmoved()).contains(1, 4));
    end(2);

    assertThat(last().outcomes()).extracting(Outcome::table).containsExactly(1, 2, 4);
    assertThat(last().unmoved()).isEmpty();
  }

  @Test
  void keepsItsOutcomesThroughARoundThatCannotBeRecorded() {
    regularRoundAt(2);
    lakeIsDown = true;
    Stream.of(1, 2, 3).forEach(this::end);
    assertThatThrownBy(this::step).hasMessage("the lake is down");
    lakeIsDown = false;
    step();
    assertThat(last().outcomes()).hasSize(3);
    assertThat(running).isEmpty();
  }

  @Test
  void triesAFailedTableAgainAfterAPause() {
    round = new Round(1, 1, round.tables(), Set.of(), round.finished(), Map.of(1, "it failed"));
    step();
    running.remove(1).outcome().complete(new Outcome(1, null, "it failed", false));
    step();
    assertThat(step()).isFalse();
    clock.advance(Duration.ofSeconds(10));
    step();
    assertThat(running).containsOnlyKeys(1);
  }

  private void regularRoundAt(long number) {
    latest = Lakes.batch(number, A, B, C);
    published = latest;
    rounds.collect(now());
    assertThat(rounds.mayStartRegular(now())).isTrue();
    rounds.startRegular(
        now(), now().regularPlan(latest, target -> false, Compaction.NONE, Duration.ZERO));
  }

  private void end(int table) {
    Started apply = running.remove(table);
    AppliedTable target = Lakes.applied(apply.job().batch(), apply.job().table());
    apply
        .outcome()
        .complete(new Outcome(table, target.shownAs(apply.job().name(), null), null, false));
    step();
  }

  private void gather() {
    clock.advance(Rounds.GATHERING);
    step();
    step();
  }

  private boolean step() {
    MirrorProgress now = now();
    rounds.collect(now);
    return rounds.serve(now, Hold.of(now.batch(), now.round(), now.published()));
  }

  private MirrorProgress now() {
    return new MirrorProgress(latest, round, Lakes.published(published));
  }

  private Results last() {
    return recorded.get(recorded.size() - 1);
  }

  private Map<Integer, Long> batchesBeingApplied() {
    return running.entrySet().stream()
        .collect(toMap(Map.Entry::getKey, apply -> apply.getValue().job().batch().number()));
  }

  @Override
  public CompletableFuture<Outcome> apply(ApplyJob job, boolean urgent) {
    Started apply = new Started(job, new CompletableFuture<>());
    assertThat(running.put(job.table().id(), apply)).isNull();
    return apply.outcome();
  }

  @Override
  public CompletableFuture<Long> record(Results results) {
    if (lakeIsDown) {
      return CompletableFuture.failedFuture(new IllegalStateException("the lake is down"));
    }
    recorded.add(results);
    Map<Integer, AppliedTable> targets = new TreeMap<>(round.byId());
    results.outcomes().stream()
        .map(Outcome::applied)
        .filter(Objects::nonNull)
        .forEach(target -> targets.put(target.id(), target));
    results.batch().end().tables().stream()
        .filter(table -> !results.unmoved().contains(table.id()))
        .forEach(
            table ->
                targets.compute(table.id(), (id, target) -> target.shownAs(table.name(), null)));
    round =
        new Round(
            round.number() + 1,
            results.batch().number(),
            List.copyOf(targets.values()),
            Set.of(),
            round.finished(),
            round.failures());
    return CompletableFuture.completedFuture(round.number());
  }

  @Override
  public boolean isInUpkeep(int table) {
    return inUpkeep.contains(table);
  }
}
