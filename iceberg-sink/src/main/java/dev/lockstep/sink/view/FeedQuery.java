package dev.lockstep.sink.view;

import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.value.ValueType;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.TargetSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/** A changelog under today's column names and types. */
public final class FeedQuery {
  private static final List<Types.NestedField> OWN =
      List.of(
          ChangelogSchema.OPERATION,
          ChangelogSchema.UPDATE,
          ChangelogSchema.WHOLE,
          ChangelogSchema.COMMIT_LSN,
          ChangelogSchema.COMMIT_TIME,
          ChangelogSchema.XID,
          ChangelogSchema.BATCH,
          ChangelogSchema.SEQUENCE);

  private final FeedDialect dialect;
  private final Shape shape;
  private final Schema schema;

  public FeedQuery(FeedDialect dialect, Shape shape) {
    this.dialect = dialect;
    this.shape = shape;
    this.schema = schema(shape);
  }

  /** The columns of the result: the target's, then those that describe the change. */
  public Schema schema() {
    return schema;
  }

  /** The query, over a relation with the changelog's rows. A WHERE clause may follow it. */
  public String sql(String changelog) {
    List<String> columns = new ArrayList<>();
    List<String> exact = new ArrayList<>();
    for (Column column : shape.columnsAt(shape.current())) {
      List<String> values = new ArrayList<>();
      List<String> texts = new ArrayList<>();
      for (Column past : history(shape, column)) {
        if (past.type().canBeInexact()) {
          texts.add(past.exactChangelogName());
          if (column.type().kind() == ValueType.Kind.STRING) {
            values.add(past.exactChangelogName());
          }
        }
        Type from = past.type().icebergType(1);
        Type to = column.type().icebergType(1);
        convert(past.changelogName(), from, to).ifPresent(values::add);
        if (mayLoseDigits(from, to)) {
          texts.add(textIfChanged(past.changelogName(), from, to));
        }
      }
      columns.add(firstOf(values) + " AS " + dialect.identifier(column.name()));
      if (column.type().canBeInexact()) {
        exact.add(firstOf(texts));
      }
    }
    if (!exact.isEmpty()) {
      columns.add(LiveQuery.exactColumn(dialect, schema, exact));
    }
    if (shape.version(shape.current()).hasLeaf()) {
      columns.add(ChangelogSchema.LEAF.name());
    }
    OWN.forEach(own -> columns.add(ownColumn(own)));
    return "SELECT " + String.join(", ", columns) + "\nFROM " + changelog + " c";
  }

  private static String ownColumn(Types.NestedField own) {
    if (own.equals(ChangelogSchema.WHOLE)) {
      return "(_whole AND _unchanged IS NULL) AS _whole";
    }
    // The row that stands in for trimmed changes is stored with its batch negated.
    return own.equals(ChangelogSchema.BATCH) ? "abs(_batch) AS _batch" : own.name();
  }

  private static Schema schema(Shape shape) {
    List<Types.NestedField> fields =
        new ArrayList<>(TargetSchema.of(shape, shape.current()).columns());
    OWN.forEach(own -> fields.add(own.asOptional()));
    return new Schema(fields);
  }

  /** A column under each type that it has had. A row has a value in one of them at most. */
  private static List<Column> history(Shape shape, Column column) {
    return shape.columns().stream().filter(past -> past.origin() == column.origin()).toList();
  }

  private static String firstOf(List<String> values) {
    return values.size() == 1 ? values.get(0) : "coalesce(" + String.join(", ", values) + ")";
  }

  /**
   * An old value as today's type, where every engine has such a cast. Any other change of type
   * rewrites the source's table, so the feed announces a new copy after the rows that it affects.
   */
  private Optional<String> convert(String value, Type from, Type to) {
    if (dialect.type(from).equals(dialect.type(to))) {
      return Optional.of(value);
    }
    if (from.typeId() == Type.TypeID.TIMESTAMP && to.typeId() == Type.TypeID.TIMESTAMP) {
      return Optional.of(
          ((Types.TimestampType) to).shouldAdjustToUTC()
              ? dialect.withZone(value)
              : dialect.withoutZone(value));
    }
    return isCastable(from, to)
        ? Optional.of("TRY_CAST(" + value + " AS " + dialect.type(to) + ")")
        : Optional.empty();
  }

  /** Plain {@code numeric} takes any other without a rewrite, but its lake type does not. */
  private static boolean mayLoseDigits(Type from, Type to) {
    return to.typeId() == Type.TypeID.DECIMAL
        && (from.typeId() == Type.TypeID.STRING
            || (from.typeId() == Type.TypeID.DECIMAL
                && !TypeUtil.isPromotionAllowed(from, to.asPrimitiveType())));
  }

  private String textIfChanged(String value, Type from, Type to) {
    return "CASE WHEN TRY_CAST(TRY_CAST(%1$s AS %2$s) AS %3$s) IS DISTINCT FROM %1$s THEN %4$s END"
        .formatted(
            value,
            dialect.type(to),
            dialect.type(from),
            dialect.cast(value, Types.StringType.get()));
  }

  private static boolean isCastable(Type from, Type to) {
    if (from.isNestedType() || to.isNestedType()) {
      if (from.typeId() != to.typeId()) {
        return false;
      }
      List<Types.NestedField> before = from.asNestedType().fields();
      List<Types.NestedField> after = to.asNestedType().fields();
      return before.size() == after.size()
          && IntStream.range(0, before.size())
              .allMatch(
                  i ->
                      before.get(i).name().equals(after.get(i).name())
                          && isCastable(before.get(i).type(), after.get(i).type()));
    }
    boolean toText = to.typeId() == Type.TypeID.STRING;
    return from.equals(to)
        || (toText && from.typeId() != Type.TypeID.BINARY && !from.isVariantType())
        || (isNumber(to) && (isNumber(from) || from.typeId() == Type.TypeID.STRING))
        || (from.typeId() == Type.TypeID.DATE && to.equals(Types.TimestampType.withoutZone()));
  }

  private static boolean isNumber(Type type) {
    return switch (type.typeId()) {
      case INTEGER, LONG, FLOAT, DOUBLE, DECIMAL -> true;
      default -> false;
    };
  }
}
