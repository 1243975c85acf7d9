package dev.lockstep.sink.view;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** What differs between engines in the SQL of a view. The defaults are standard SQL. */
public interface Dialect {
  default String identifier(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  default String literal(String text) {
    return "'" + text.replace("'", "''") + "'";
  }

  default String qualified(@Nullable String catalog, TableIdentifier id) {
    return Stream.concat(
            Stream.ofNullable(catalog), Stream.of(id.namespace().toString(), id.name()))
        .map(this::identifier)
        .collect(joining("."));
  }

  String type(Type type);

  /** A value of the given struct type, from an expression for each field. */
  default String struct(Types.StructType type, List<String> fields) {
    return cast("ROW(" + String.join(", ", fields) + ")", type);
  }

  /** A struct, or null unless a condition holds. */
  default String valueIf(String condition, String struct) {
    return "CASE WHEN " + condition + " THEN " + struct + " END";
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

  default String cast(String value, Type type) {
    return "CAST(" + value + " AS " + type(type) + ")";
  }
}
