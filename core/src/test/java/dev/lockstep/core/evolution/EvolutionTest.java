package dev.lockstep.core.evolution;

import static dev.lockstep.core.evolution.TestCatalog.column;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.source.ColumnDescription;
import dev.lockstep.core.source.SourceType;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.Shape;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class EvolutionTest {
  private static final ColumnDescription ID = column(1, "id", "int4");
  private static final TableDescription BEFORE = table(ID, column(2, "n", "int4"));
  private static final Shape FIRST =
      Evolution.of(Shape.NONE, null, BEFORE, Map.of(), TestCatalog.SERVER).shape();

  @Test
  void aRenameAddsNoVersion() {
    Evolution evolution = to(ID, column(2, "count", "int4"));

    assertThat(evolution.shape().current()).isEqualTo(1);
    assertThat(second(evolution)).isEqualTo(FIRST.columns().get(1).named("count", "count"));
  }

  @Test
  void aWiderDecimalKeepsItsFieldInTheTargetButNotInTheChangelog() {
    TableDescription narrow = table(ID, decimal(10));
    Shape shape = Evolution.of(Shape.NONE, null, narrow, Map.of(), TestCatalog.SERVER).shape();

    Evolution evolution =
        Evolution.of(shape, narrow, table(ID, decimal(12)), Map.of(), TestCatalog.SERVER);

    assertThat(evolution.needsCopy()).isFalse();
    assertThat(second(evolution).targetId()).isEqualTo(shape.columns().get(1).targetId());
    assertThat(second(evolution).changelogId()).isEqualTo(shape.nextId());
  }

  @Test
  void aTypeThatGivesOtherValuesNeedsACopy() {
    assertThat(to(ID, column(2, "n", "bool")).needsCopy()).isTrue();
  }

  @Test
  void aColumnThatReturnsUnderItsNameIsANewOne() {
    Evolution evolution = to(ID, column(3, "n", "int4", "5"));

    assertThat(evolution.shape().columns().get(1).until()).isEqualTo(2);
    assertThat(second(evolution).targetId()).isEqualTo(FIRST.nextId());
    assertThat(second(evolution).initial()).isEqualTo("5");
  }

  @Test
  void aTableWithoutItsKeyColumnIsKeyless() {
    Shape shape = to(column(2, "n", "int4")).shape();

    assertThat(shape.isKeyedAt(1)).isTrue();
    assertThat(shape.isKeyedAt(2)).isFalse();
  }

  @Test
  void aRestoredColumnKeepsItsFieldUnderAnotherNumber() {
    Evolution evolution =
        Evolution.byName(
            FIRST, BEFORE, table(ID, column(5, "n", "int4")), Map.of(), TestCatalog.SERVER);

    assertThat(second(evolution).number()).isEqualTo(5);
    assertThat(second(evolution).targetId()).isEqualTo(FIRST.columns().get(1).targetId());
  }

  private static ColumnDescription decimal(int precision) {
    SourceType type = SourceType.scalar("numeric", (precision << 16) + 4);
    return new ColumnDescription(
        2, "n", 1700, "numeric", type, false, ColumnDescription.Generation.NONE, null, null);
  }

  private static Evolution to(ColumnDescription... columns) {
    return Evolution.of(FIRST, BEFORE, table(columns), Map.of(), TestCatalog.SERVER);
  }

  private static Column second(Evolution evolution) {
    return evolution.shape().columnsAt(evolution.shape().current()).get(1);
  }

  private static TableDescription table(ColumnDescription... columns) {
    return TestCatalog.table(1, "t", false, List.of(columns));
  }
}
