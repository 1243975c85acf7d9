package dev.lockstep.sink.view;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.UUID;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * ClickHouse's SQL.
 *
 * @param catalog the database in which each table is named {@code namespace.table}, as one with the
 *     engine {@code DataLakeCatalog} has them
 */
record ClickHouseEngine(String catalog) implements Engine {
  /** These give nulls and aliases the meaning that they have in standard SQL. */
  private static final String SETTINGS =
      "\nSETTINGS join_use_nulls = 1, aggregate_functions_null_for_empty = 1, cast_keep_nullable = 1,"
          + " prefer_column_name_to_alias = 1";

  @Override
  public String name() {
    return "clickhouse";
  }

  @Override
  public String identifier(String name) {
    return '"' + name.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }

  @Override
  public String literal(String text) {
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'";
  }

  @Override
  public String table(TableIdentifier id) {
    return identifier(catalog) + "." + identifier(id.toString());
  }

  /** {@code throwIf} takes only a constant message, but a failed conversion quotes its text. */
  @Override
  public String orFail(String number, String message) {
    return "toInt64(assumeNotNull(coalesce(toString(" + number + "), " + message + ")))";
  }

  @Override
  public String now() {
    return "now64(6)";
  }

  @Override
  public String snapshots(TableIdentifier id) {
    return "(SELECT summary, made_current_at AS committed_at FROM " + history(id) + ")";
  }

  @Override
  public String summary(String key) {
    return "nullIf(summary[" + literal(key) + "], '')";
  }

  @Override
  public String history(TableIdentifier id) {
    return "(SELECT * FROM system.iceberg_history WHERE database = %s AND table = %s)"
        .formatted(literal(catalog), literal(id.toString()));
  }

  @Override
  public String createSchema(String name) {
    return "CREATE DATABASE IF NOT EXISTS " + identifier(name);
  }

  @Override
  public List<String> replaceView(TableIdentifier id, String query) {
    return List.of("CREATE OR REPLACE VIEW " + qualified(null, id) + " AS\n" + query + SETTINGS);
  }

  @Override
  public String type(Type type) {
    return switch (type.typeId()) {
      case BOOLEAN -> "Bool";
      case INTEGER -> "Int32";
      case LONG, TIME -> "Int64";
      case FLOAT -> "Float32";
      case DOUBLE -> "Float64";
      case DATE -> "Date32";
      case UUID -> "UUID";
      case STRING, BINARY -> "String";
      case TIMESTAMP ->
          ((Types.TimestampType) type).shouldAdjustToUTC()
              ? "DateTime64(6, 'UTC')"
              : "DateTime64(6)";
      case LIST -> "Array(" + nullable(type.asListType().elementType()) + ")";
      case STRUCT ->
          type.asStructType().fields().stream()
              .map(field -> identifier(field.name()) + " " + nullable(field.type()))
              .collect(joining(", ", "Tuple(", ")"));
      default -> type.toString();
    };
  }

  private String nullable(Type type) {
    return type.isNestedType() ? type(type) : "Nullable(" + type(type) + ")";
  }

  @Override
  public String struct(Types.StructType type, List<String> fields) {
    return cast("tuple(" + String.join(", ", fields) + ")", type);
  }

  /** A tuple cannot be null. */
  @Override
  public String valueIf(String condition, String struct) {
    return struct;
  }

  @Override
  public List<String> floatIdentity(String value, Type type) {
    return List.of("toString(" + value + ")");
  }
}
