package dev.lockstep.sink.lake;

import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.value.Cells;
import dev.lockstep.core.value.ValueParser;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * The value that older rows have in a column that was added with a default. Format 3 can keep it in
 * the schema, for readers to put in where a file lacks the column, so that no file is rewritten.
 *
 * <p>Every reader parses the schema, and one that fails on a default loses the whole table. So only
 * plain values go there, and for the others the files are rewritten as on format 2.
 */
public final class InitialDefaults {
  private static final int LONGEST_TEXT = 1000;
  private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
  private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
  private static final long MICROS_PER_DAY = TimeUnit.DAYS.toMicros(1);

  private InitialDefaults() {}

  /** For reading a target of any format: a file that has the column needs no default. */
  public static Schema forReading(Schema schema, Shape shape) {
    Map<Integer, Literal<?>> defaults = byField(shape);
    return withDefaults(schema, defaults::get);
  }

  /**
   * The next schema of a target. A field's default is fixed when the field is added.
   *
   * @param takesNew whether the fields that are added now get theirs
   */
  public static Schema forTarget(Schema schema, Shape shape, Schema before, boolean takesNew) {
    Map<Integer, Literal<?>> defaults = takesNew ? byField(shape) : Map.of();
    return withDefaults(
        schema,
        id -> {
          Types.NestedField known = before.findField(id);
          return known == null ? defaults.get(id) : known.initialDefaultLiteral();
        });
  }

  private static Schema withDefaults(
      Schema schema, Function<Integer, @Nullable Literal<?>> defaults) {
    return new Schema(
        schema.columns().stream()
            .map(
                field -> {
                  Literal<?> value = defaults.apply(field.fieldId());
                  return value == null
                      ? field
                      : Types.NestedField.from(field).withInitialDefault(value).build();
                })
            .toList());
  }

  /** A widened column keeps its predecessor's field, and with it the default. */
  private static Map<Integer, Literal<?>> byField(Shape shape) {
    Map<Integer, Literal<?>> defaults = new HashMap<>();
    for (Column column : shape.columns()) {
      if (column.since() > 1 && column.initial() != null) {
        plainValue(column)
            .ifPresent(value -> defaults.put(column.targetId(), Expressions.lit(value)));
      }
    }
    return defaults;
  }

  private static Optional<Object> plainValue(Column column) {
    Cells cell = new Cells(1);
    cell.parse(0, ValueParser.of(column.type()), column.initial());
    Object value = cell.value(0);
    if (value == null || cell.exact(0) != null) {
      return Optional.empty();
    }
    boolean plain =
        switch (column.type().kind()) {
          case BOOLEAN, INT, LONG, DECIMAL -> true;
          case FLOAT, DOUBLE -> isPlainNumber(((Number) value).doubleValue());
          case DATE -> isPlainDay((Integer) value);
          case TIMESTAMP, TIMESTAMPTZ -> isPlainDay(Math.floorDiv((Long) value, MICROS_PER_DAY));
          case STRING -> value.toString().length() <= LONGEST_TEXT;
          case BYTEA, GEOMETRY, VECTOR, LIST, STRUCT, MONEY, UUID, TIME, VARIANT, COMMIT_TIME ->
              false;
        };
    return Optional.of(value instanceof CharSequence ? value.toString() : value)
        .filter(any -> plain);
  }

  /** JSON has no infinity or NaN, and many of its parsers drop the sign of zero. */
  private static boolean isPlainNumber(double number) {
    return Double.isFinite(number) && Double.compare(number, -0.0) != 0;
  }

  private static boolean isPlainDay(long day) {
    return FIRST_DAY <= day && day <= LAST_DAY;
  }
}
