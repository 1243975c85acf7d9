package dev.lockstep.core.evolution;

import static dev.lockstep.core.evolution.TestCatalog.column;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.selection.OnDestructive;
import dev.lockstep.core.state.CopyRequest;
import dev.lockstep.core.state.Note;
import dev.lockstep.core.state.Reset;
import dev.lockstep.core.state.Round;
import dev.lockstep.core.state.TableState;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class RegistryTest {
  private final TestCatalog catalog = new TestCatalog(OnDestructive.APPLY);
  private final Registry registry = catalog.registry;

  @Test
  void acceptsTheAwaitedCopyOnce() {
    catalog.create("orders", false);
    Note.Copied copy = catalog.copyOf(1);

    assertThat(registry.reloads().install(copy)).isTrue();
    assertThat(registry.reloads().install(copy)).isFalse();

    assertThat(registry.get(1).state()).isEqualTo(new TableState.Streaming());
    assertThat(registry.get(1).resets()).extracting(Reset::copy).containsExactly(copy.copy());
    assertThat(catalog.controlRows).containsExactly("1 C");
  }

  @Test
  void refusesACopyThatBeganBeforeADoubt() {
    long oid = catalog.create("orders", false);
    catalog.endBatch();
    Note.Copied copy = catalog.copyOf(1);

    registry.reloads().doubt(1, oid, "it was rewritten");

    assertThat(registry.reloads().install(copy)).isFalse();
    assertThat(registry.get(1).awaited().kind()).isEqualTo(CopyRequest.Kind.FIRST_COPY);
  }

  @Test
  void refusesACopyOfOtherColumns() {
    long oid = catalog.create("orders", false);
    Note.Copied copy = catalog.copyOf(1);

    catalog.alter(oid, column(1, "id", "int4"));

    assertThat(registry.reloads().install(copy)).isFalse();
    assertThat(registry.reloads().install(catalog.copyOf(1))).isTrue();
  }

  @Test
  void keepsACopyThatAPartitionOvertookAndAsksForThatPartitionAlone() {
    long root = catalog.create("events", true);
    catalog.createPartition(root);
    Note.Copied copy = catalog.copyOf(1);
    long late = catalog.createPartition(root);

    assertThat(registry.reloads().install(copy)).isTrue();

    assertThat(registry.get(1).awaited().leaves()).containsExactly(late);
    assertThat(registry.get(1).awaited().kind()).isEqualTo(CopyRequest.Kind.NEW_PARTITION);
  }

  @Test
  void needsNoCopyOfAPartitionThatIsDroppedAgain() {
    catalog.drop(catalog.createPartition(catalog.createCopied("events", true)));

    assertThat(registry.get(1).state()).isEqualTo(new TableState.Streaming());
  }

  @Test
  void theLastOfManyFirstCopiesAndANewPartitionAreAwaited() {
    catalog.createPartition(catalog.createCopied("events", true));
    for (int table = 0; table < 17; table++) {
      catalog.create("t" + table, false);
    }

    assertThat(registry.reloads().isOneOfManyFirstCopies(1)).isFalse();
    assertThat(registry.reloads().isOneOfManyFirstCopies(2)).isTrue();
    registry.reloads().install(catalog.copyOf(2));
    assertThat(registry.reloads().isOneOfManyFirstCopies(3)).isFalse();
  }

  @Test
  void aReasonDecidesNothing() {
    TestCatalog pausing = new TestCatalog(OnDestructive.PAUSE);
    long oid = pausing.createCopied("orders", false);
    pausing.registry.reloads().recopy(new Note.Recopy(1, CopyRequest.Kind.FIRST_COPY.reason()));
    pausing.restartExcluding();

    pausing.drop(oid);

    assertThat(pausing.registry.get(1).state()).isInstanceOf(TableState.PausedDropped.class);
  }

  @Test
  void keepsTheFailureOfACopyUntilTheNextIsAccepted() {
    catalog.create("orders", false);
    Note.Copied first = catalog.copyOf(1);

    registry.reloads().fail(new Note.CopyFailed(1, first.generation(), "the disk is full"));

    assertThat(registry.get(1).awaited().failure()).isEqualTo("the disk is full");
    assertThat(registry.reloads().install(first)).isFalse();
    assertThat(registry.reloads().install(catalog.copyOf(1))).isTrue();
  }

  @Test
  void forgetsADroppedTableOnlyOnceItHasExpired() {
    catalog.drop(catalog.createCopied("orders", false));

    assertThat(
            registry.prune(
                Round.NONE, table -> table.droppedAt().isBefore(catalog.now), Instant.EPOCH))
        .isFalse();
    catalog.now = catalog.now.plusSeconds(1);
    assertThat(
            registry.prune(
                Round.NONE, table -> table.droppedAt().isBefore(catalog.now), Instant.EPOCH))
        .isTrue();

    assertThat(registry.all()).isEmpty();
    assertThat(registry.owner(catalog.create("orders", false)).id()).isEqualTo(2);
  }
}
