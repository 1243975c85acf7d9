package dev.lockstep.cli.query;

import static java.util.stream.Collectors.joining;

import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;

/** The names that DuckDB knows during one query. */
final class Bindings {
  private final DuckDb duck;
  private final Map<String, String> kindByName = new LinkedHashMap<>();

  Bindings(DuckDb duck) {
    this.duck = duck;
  }

  /** An empty table, for DuckDB to plan with or to list. */
  void declare(TableIdentifier id, Schema schema) throws SQLException {
    put(
        id,
        "TABLE",
        schema.columns().stream()
            .map(field -> duck.identifier(field.name()) + " " + duck.type(field.type()))
            .collect(joining(", ", "(", ")")));
  }

  void define(TableIdentifier id, String query) throws SQLException {
    put(id, "VIEW", "AS " + query);
  }

  void clear() throws SQLException {
    for (String name : List.copyOf(kindByName.keySet())) {
      drop(name);
    }
  }

  static String schemaOf(TableIdentifier id) {
    return NamedTables.schemaInDuckDb(id.namespace().toString());
  }

  private void put(TableIdentifier id, String kind, String definition) throws SQLException {
    // DuckDB ignores the case of ASCII letters alone.
    String schema = "memory." + duck.identifier(inLowerAscii(schemaOf(id)));
    String name = schema + "." + duck.identifier(inLowerAscii(id.name()));
    drop(name);
    duck.execute(
        "CREATE SCHEMA IF NOT EXISTS %s; CREATE %s %s %s"
            .formatted(schema, kind, name, definition));
    kindByName.put(name, kind);
  }

  private void drop(String name) throws SQLException {
    String kind = kindByName.remove(name);
    if (kind != null) {
      duck.execute("DROP " + kind + " " + name);
    }
  }

  private static String inLowerAscii(String name) {
    return Pattern.compile("[A-Z]+")
        .matcher(name)
        .replaceAll(letters -> letters.group().toLowerCase(Locale.ROOT));
  }
}
