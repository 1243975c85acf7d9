package dev.lockstep.sink.view;

import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** What differs between engines in the SQL of a view. The defaults are standard SQL. */
public interface Dialect {
  default String identifier(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  default String literal(String text) {
    return "'" + text.replace("'", "''") + "'";
  }

  String type(Type type);

  /** A value of the given struct type, from an expression for each field. */
  default String struct(Types.StructType type, List<String> fields) {
    return cast("ROW(" + String.join(", ", fields) + ")", type);
  }

  /** What to group a value by that holds floats, so that -0.0 and 0.0 stay apart. */
  default List<String> floatIdentity(String value, Type type) {
    return List.of(value, cast(value, Types.StringType.get()));
  }

  /**
   * Whether the engine plans a scalar subquery as a join, and not as a value that it gets first.
   */
  default boolean joinsSubqueries() {
    return false;
  }

  /** A timestamp without a zone, read as UTC whatever the session's zone is. */
  String withZone(String timestamp);

  /** The opposite of {@link #withZone}. */
  String withoutZone(String timestamp);

  default String cast(String value, Type type) {
    return "CAST(" + value + " AS " + type(type) + ")";
  }
}
