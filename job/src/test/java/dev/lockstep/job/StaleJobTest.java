package dev.lockstep.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.Term;
import dev.lockstep.sink.upkeep.Leases;
import dev.lockstep.sink.view.Views;
import java.util.List;
import org.apache.iceberg.catalog.TableIdentifier;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** A job that has lost the mirror to another, and has yet to notice. */
class StaleJobTest extends MirrorSuite {
  @Test
  void commitsRenamesAndDeletesNothingOnceItsTermHasEnded() {
    mirror.execute("CREATE TABLE t (id int PRIMARY KEY)").sync();
    Lake lake = mirror.lake();
    assertThat(Term.begin(lake, "stale")).isEmpty();
    Term.claim(lake, "stale");
    Term term = Term.begin(lake, "stale").orElseThrow();
    TableIdentifier name = TableIdentifier.of("public", "t");
    lake.during(term).load(name).updateProperties().set("in", "term").commit();

    mirror.sync();

    new Leases(lake).hold("any", 1);
    Lake stale = lake.during(term);
    List<ThrowingCallable> changes =
        List.of(
            () -> stale.load(name).updateProperties().set("after", "term").commit(),
            () -> stale.rename(name, lake.parkedId(1)),
            () -> stale.drop(name, true),
            () -> new Leases(stale).release("any"),
            () -> new Views(stale).remove(mirror.table("public.t").table().name()));
    changes.forEach(change -> assertThatThrownBy(change).hasMessageContaining("another job"));
    assertThat(mirror.target("public.t").properties()).containsKey("in").doesNotContainKey("after");
  }

  @Test
  void recordsNoRoundForAnApplyThatOutlivedItsTerm() {
    mirror.execute("CREATE TABLE t (id int PRIMARY KEY)").start().assertMirrored();
    long round;
    try (Pause written = pauseAt(Failpoint.TARGET_WRITTEN);
        CapturedLog log = new CapturedLog()) {
      mirror.execute("INSERT INTO t VALUES (1)");
      written.awaitReached();
      round = mirror.lake().latestRound().number();
      Term.claim(mirror.lake(), "successor");
      TestMirror.waitFor(() -> log.text().contains("another job has taken this mirror over"));
    }
    mirror.stop();
    assertThat(mirror.lake().latestRound().number()).isEqualTo(round);
    assertThat(mirror.rows("public.t")).isEmpty();
    mirror.assertMirrored();
  }
}
