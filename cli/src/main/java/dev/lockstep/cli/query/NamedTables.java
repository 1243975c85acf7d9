package dev.lockstep.cli.query;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.error.LockstepException;
import dev.lockstep.json.Json;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.Set;
import org.apache.iceberg.catalog.TableIdentifier;

/** Finds the tables that a query names, with DuckDB's own parser. */
final class NamedTables {
  private static final Set<String> BUILT_IN = Set.of("", "information_schema", "pg_catalog");

  private NamedTables() {}

  /** Refuses all but a single query, so that nothing here can write to the lake. */
  static Set<TableIdentifier> in(String sql, DuckDb duck) throws SQLException {
    JsonNode parsed =
        duck.query(
            "SELECT CAST(json_serialize_sql(" + duck.literal(sql) + ") AS varchar)",
            rows -> Json.read(rows.next() ? rows.getString(1) : "{}", JsonNode.class));
    if (parsed.path("error_type").asText().equals("parser")) {
      throw LockstepException.usage(
          parsed.path("error_message").asText(), "the query is read as DuckDB's SQL");
    }
    if (parsed.path("statements").size() != 1) {
      throw LockstepException.usage(
          "this is not a single query", "give one SELECT, DESCRIBE or SUMMARIZE");
    }
    Set<TableIdentifier> tables = new LinkedHashSet<>();
    collect(parsed, tables);
    return tables;
  }

  private static void collect(JsonNode node, Set<TableIdentifier> tables) {
    String schema = node.path("schema_name").asText();
    if (node.path("type").asText().equals("BASE_TABLE") && !BUILT_IN.contains(schema)) {
      tables.add(TableIdentifier.of(schema, node.path("table_name").asText()));
    }
    node.forEach(child -> collect(child, tables));
  }
}
