package dev.lockstep.sink.apply;

import static java.util.Objects.requireNonNull;

import dev.lockstep.core.state.Column;
import dev.lockstep.core.value.Casts;
import dev.lockstep.core.value.Cells;
import dev.lockstep.core.value.Texts;
import dev.lockstep.core.value.ValueParser;
import dev.lockstep.core.value.ValueType;
import dev.lockstep.core.value.ValueTypes;
import dev.lockstep.core.value.Values;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Takes a target's rows from one table version to the next. Iceberg follows most changes by field
 * id. It promotes few types and can keep only some defaults, so for the rest the files are
 * rewritten.
 */
public final class Upgrade {
  private final List<Column> before;
  private final List<Column> after;
  private final boolean movesExact;

  public Upgrade(TableForm from, TableForm to) {
    this.before = from.columns();
    this.after = to.columns();
    this.movesExact =
        to.shape().version(from.version()).exactId() != to.shape().version(to.version()).exactId();
  }

  /**
   * @param target the schema that the target will have
   */
  boolean needsRewrite(Schema target) {
    return after.stream()
        .anyMatch(
            column ->
                predecessor(column) < 0
                    ? column.initial() != null && !hasDefault(target, column)
                    : isConverted(column) || (movesExact && column.type().canBeInexact()));
  }

  /** Returns what makes a row of the later version from one of the earlier. */
  public UnaryOperator<Values> converter() {
    Cells initial = new Cells(after.size());
    int[] sources = after.stream().mapToInt(this::predecessor).toArray();
    @Nullable ValueParser[] converters = new ValueParser[after.size()];
    for (int i = 0; i < sources.length; i++) {
      Column column = after.get(i);
      if (sources[i] < 0 && column.initial() != null) {
        initial.parse(i, ValueParser.of(column.type()), column.initial());
      } else if (sources[i] >= 0 && isConverted(column)) {
        converters[i] = ValueParser.of(column.type());
      }
    }
    return row -> {
      Cells cells = new Cells(sources.length).copyOf(initial);
      for (int i = 0; i < sources.length; i++) {
        ValueParser converter = converters[i];
        if (converter != null) {
          convert(
              cells,
              i,
              converter,
              before.get(sources[i]).type(),
              text(row, sources[i], after.get(i).type()));
        } else if (sources[i] >= 0) {
          cells.set(i, row.value(sources[i]), row.exact(sources[i]));
        }
      }
      cells.setLeaf(row.leaf());
      return cells;
    };
  }

  /**
   * A target's rows are converted only where that cannot fail. But no copy brings a history or a
   * removed partition to a new type, and their values may not have it.
   */
  private void convert(
      Cells cells, int column, ValueParser parser, ValueType from, @Nullable String text) {
    ValueType to = after.get(column).type();
    if (!tryParse(cells, column, parser, text)
        && !tryParse(cells, column, parser, Casts.text(from, to, requireNonNull(text)))) {
      cells.set(column, null, to.canBeInexact() ? text : null);
    }
  }

  private static boolean tryParse(
      Cells cells, int column, ValueParser parser, @Nullable String text) {
    try {
      cells.parse(column, parser, text);
      return true;
    } catch (IllegalArgumentException notOfThatType) {
      return false;
    }
  }

  private @Nullable String text(Values row, int column, ValueType to) {
    Object value = row.value(column);
    String exact = row.exact(column);
    if (exact != null || value == null) {
      return exact;
    }
    ValueType from = before.get(column).type();
    if (from.kind() == ValueType.Kind.DECIMAL && to.kind() == ValueType.Kind.STRING) {
      return ValueTypes.text(from, value);
    } else if (from.kind() == ValueType.Kind.DATE
        && to.icebergType(1) instanceof Types.TimestampType) {
      return Texts.print(to, TimeUnit.DAYS.toMicros((Integer) value));
    }
    return Texts.print(from, value);
  }

  private static boolean hasDefault(Schema target, Column column) {
    Types.NestedField field = target.findField(column.targetId());
    return field != null && field.initialDefault() != null;
  }

  private int predecessor(Column column) {
    return IntStream.range(0, before.size())
        .filter(i -> before.get(i).origin() == column.origin())
        .findFirst()
        .orElse(-1);
  }

  private boolean isConverted(Column column) {
    return before.get(predecessor(column)).targetId() != column.targetId();
  }
}
