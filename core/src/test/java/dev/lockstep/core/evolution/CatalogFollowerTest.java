package dev.lockstep.core.evolution;

import static dev.lockstep.core.evolution.TestCatalog.column;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.selection.OnDestructive;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.CopyRequest;
import dev.lockstep.core.state.Era;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.TableState;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class CatalogFollowerTest {
  private final TestCatalog applying = new TestCatalog(OnDestructive.APPLY);
  private final TestCatalog pausing = new TestCatalog(OnDestructive.PAUSE);

  @Test
  void addsAColumnInANewEpochWithoutACopy() {
    long oid = applying.createCopied("orders", false);

    applying.alter(oid, column(1, "id", "int4"), column(2, "note", "text"), column(3, "n", "int8"));

    MirroredTable table = applying.registry.get(1);
    assertThat(table.state()).isEqualTo(new TableState.Streaming());
    assertThat(table.columns()).extracting(Column::name).containsExactly("id", "note", "n");
    assertThat(table.epoch()).isEqualTo(2);
    assertThat(applying.controlRows).isEmpty();
  }

  @Test
  void tellsAFeedToReloadForANewColumnWithADefault() {
    long oid = applying.createCopied("orders", false);

    applying.alter(
        oid, column(1, "id", "int4"), column(2, "note", "text"), column(3, "n", "int8", "7"));

    assertThat(applying.registry.get(1).isComplete()).isTrue();
    assertThat(applying.controlRows).containsExactly("1 R");
  }

  @Test
  void letsTwoTablesSwapNamesInOneChange() {
    long one = applying.createCopied("one", false);
    long two = applying.createCopied("two", false);

    applying.report(applying.renamed(one, "two"), applying.renamed(two, "one"));

    assertThat(applying.registry.all())
        .extracting(table -> table.name().table())
        .containsExactly("two", "one");
  }

  @Test
  void tellsAFeedToReloadWhenAnotherTableTakesItsName() {
    long old = applying.createCopied("orders", false);
    long rebuilt = applying.createCopied("orders_new", false);

    applying.drop(old);
    applying.report(applying.renamed(rebuilt, "orders"));

    assertThat(applying.controlRows).containsExactly("2 R");
  }

  @Test
  void recordsWhenATableWasDropped() {
    long oid = applying.createCopied("orders", false);
    applying.now = TestCatalog.START.plusSeconds(90);

    applying.drop(oid);

    assertThat(applying.registry.get(1).state()).isEqualTo(new TableState.Gone(null, applying.now));
    assertThat(applying.registry.owner(oid)).isNull();
  }

  @Test
  void doesNotPauseATableThatAwaitsItsFirstCopy() {
    long oid = pausing.create("orders", false);

    pausing.alter(oid, column(1, "id", "int4"));

    assertThat(pausing.registry.get(1).state()).isInstanceOf(TableState.Copying.class);
    assertThat(pausing.registry.get(1).columns()).hasSize(1);
  }

  @Test
  void keepsADroppedColumnUntilAResyncAcceptsItsLoss() {
    long oid = pausing.createCopied("orders", false);

    pausing.alter(oid, column(1, "id", "int4"));
    assertThat(pausing.registry.get(1).pause())
        .contains("a column was dropped", "resync public.orders");
    assertThat(pausing.registry.get(1).columns()).hasSize(2);

    pausing.follower.resync(Set.of(1));
    pausing.restartExcluding();
    pausing.survey();
    assertThat(pausing.registry.get(1).state()).isInstanceOf(TableState.Copying.class);
    assertThat(pausing.registry.get(1).columns()).hasSize(1);
  }

  @Test
  void pausesAgainForDestructiveDdlThatFollowsAResync() {
    long oid = pausing.createCopied("orders", false);
    pausing.follower.resync(Set.of(1));

    pausing.alter(oid, column(1, "id", "int4"));

    assertThat(pausing.registry.get(1).state()).isInstanceOf(TableState.Paused.class);
  }

  @Test
  void aPausedTableThatWasDroppedKeepsItsNameUntilAResync() {
    pausing.drop(pausing.createCopied("orders", false));
    pausing.create("orders", false);
    assertThat(pausing.registry.get(1).state()).isInstanceOf(TableState.PausedDropped.class);
    assertThat(pausing.registry.get(2).name().table()).isEqualTo("orders_2");

    pausing.follower.resync(Set.of(1));

    assertThat(pausing.registry.get(1).isGone()).isTrue();
    assertThat(pausing.registry.get(2).name().table()).isEqualTo("orders");
  }

  @Test
  void anExclusionEndsAPauseAndTheTableReturnsAsANewOne() {
    long oid = pausing.createCopied("orders", false);
    pausing.follower.truncate(pausing.registry.get(1), Set.of(oid));

    pausing.restartExcluding("public.orders");
    assertThat(pausing.registry.get(1).isGone()).isTrue();

    pausing.restartExcluding();
    pausing.survey();
    assertThat(pausing.registry.owner(oid).id()).isEqualTo(2);
    assertThat(pausing.registry.get(2).awaited().kind()).isEqualTo(CopyRequest.Kind.FIRST_COPY);
  }

  @Test
  void aDoubtTakesTheDateFromTheGapThatItFinds() {
    long root = applying.createCopied("events", true);
    long old = applying.createPartition(root);
    applying.registry.reloads().install(applying.copyOf(1));
    applying.registry.eras().beginTransaction(applying.now);
    applying.registry.eras().dateByTransaction();
    applying.createPartition(root);
    applying.registry.eras().endTransaction();
    assertThat(applying.registry.get(1).past().eras()).last().matches(Era::dated);

    applying.registry.reloads().doubt(1, old, "the publication did not send all its changes");

    assertThat(applying.registry.get(1).past().eras()).noneMatch(Era::dated);
  }

  @Test
  void findsTablesByNameInARestoredSource() {
    long oid = applying.createCopied("orders", false);
    applying.createCopied("missing", false);

    applying.follower.rebind(
        List.of(TestCatalog.table(900, "orders", false, applying.relations.get(oid).columns())),
        applying.now);

    assertThat(applying.registry.owner(900).awaited().reason()).isEqualTo("the slot was lost");
    assertThat(applying.registry.owner(900).id()).isEqualTo(1);
    assertThat(applying.registry.get(2).isGone()).isTrue();
  }
}
