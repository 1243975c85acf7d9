package dev.lockstep.cli.query;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.json.Json;
import dev.lockstep.core.name.LakeNames;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * Finds the tables that a query names, with DuckDB's own parser. Where DuckDB keeps the name of
 * their schema for itself, the query is rewritten to use another.
 */
final class NamedTables {
  private static final Set<String> CATALOGS = Set.of("memory", "system", "temp");
  private static final Set<String> BUILT_IN = Set.of("information_schema", "pg_catalog");

  private final Set<TableIdentifier> tables = new LinkedHashSet<>();
  private final Set<List<String>> moved = new HashSet<>();
  private final String sql;
  private final long limit;
  private boolean listsTables;

  /** Refuses all but a single query, so that nothing here can write to the lake. */
  NamedTables(String query, DuckDb duck, Catalog lake) throws SQLException {
    JsonNode parsed = parse(query, duck);
    walk(parsed, "BASE_TABLE", node -> collect(node, lake));
    walk(parsed, "COLUMN_REF", this::requalify);
    walk(parsed, "SHOW_REF", node -> listsTables |= !node.path("query").isObject());
    walk(
        parsed,
        "TABLE_FUNCTION",
        node ->
            listsTables |=
                node.path("function").path("function_name").asText().startsWith("duckdb_"));
    limit = plainLimit(parsed.at("/statements/0/node"));
    sql = moved.isEmpty() ? query : print(parsed, duck);
  }

  /** As the query spells them. */
  Set<TableIdentifier> tables() {
    return tables;
  }

  /** Whether it asks DuckDB what tables there are. */
  boolean listsTables() {
    return listsTables;
  }

  /** How many rows it reads, if any rows of its one table will do, and else the largest number. */
  long limit() {
    return limit;
  }

  /** The query to run, which expects each table in its {@link #schemaInDuckDb}. */
  String sql() {
    return sql;
  }

  static String schemaInDuckDb(String schema) {
    String name = LakeNames.lowerCase(schema);
    return CATALOGS.contains(name) || BUILT_IN.contains(name) ? "lake " + name : schema;
  }

  private static JsonNode parse(String sql, DuckDb duck) throws SQLException {
    JsonNode parsed =
        duck.query(
            "SELECT CAST(json_serialize_sql(" + duck.literal(sql) + ") AS varchar)",
            rows -> DuckDb.parse(rows.next() ? rows.getString(1) : "{}"));
    if (parsed.path("error_type").asText().equals("parser")) {
      throw LockstepException.usage(
          parsed.path("error_message").asText(), "the query is read as DuckDB's SQL");
    }
    if (parsed.path("statements").size() != 1) {
      throw LockstepException.usage(
          "this is not a single query",
          "give one SELECT, SHOW TABLES, DESCRIBE, SUMMARIZE or EXPLAIN");
    }
    return parsed;
  }

  private static long plainLimit(JsonNode query) {
    JsonNode modifiers = query.path("modifiers");
    JsonNode rows = modifiers.at("/0/limit/value/value");
    boolean plain =
        query.at("/from_table/type").asText().equals("BASE_TABLE")
            && query.path("aggregate_handling").asText().equals("STANDARD_HANDLING")
            && Stream.of(
                    "/where_clause",
                    "/group_sets",
                    "/having",
                    "/qualify",
                    "/sample",
                    "/from_table/sample",
                    "/cte_map/map",
                    "/modifiers/0/offset")
                .allMatch(part -> query.at(part).isEmpty())
            && Set.of("STAR", "COLUMN_REF")
                .containsAll(query.path("select_list").findValuesAsText("class"))
            && modifiers.size() == 1
            && modifiers.at("/0/type").asText().equals("LIMIT_MODIFIER");
    return plain
            && rows.isInt()
            && modifiers.at("/0/limit/value/type/id").asText().equals("INTEGER")
        ? rows.asLong()
        : Long.MAX_VALUE;
  }

  private static String print(JsonNode parsed, DuckDb duck) throws SQLException {
    return duck.query(
        "SELECT json_deserialize_sql(" + duck.literal(Json.write(parsed)) + ")",
        rows -> rows.next() ? rows.getString(1) : "");
  }

  private void collect(ObjectNode reference, Catalog lake) {
    String schema = reference.path("schema_name").asText();
    String table = reference.path("table_name").asText();
    List<String> name = lowerCase(schema, table);
    if (schema.isEmpty()) {
      return;
    } else if (BUILT_IN.contains(name.get(0))
        && !lake.tableExists(TableIdentifier.of(name.get(0), name.get(1)))) {
      listsTables = true;
      return;
    }
    tables.add(TableIdentifier.of(schema, table));
    if (!schemaInDuckDb(schema).equals(schema)) {
      reference.put("schema_name", schemaInDuckDb(schema));
      moved.add(name);
    }
  }

  /** A column may be written as {@code schema.table.column}. */
  private void requalify(ObjectNode reference) {
    if (reference.get("column_names") instanceof ArrayNode parts
        && parts.size() > 2
        && moved.contains(lowerCase(parts.get(0).asText(), parts.get(1).asText()))) {
      parts.set(0, schemaInDuckDb(parts.get(0).asText()));
    }
  }

  private static List<String> lowerCase(String schema, String table) {
    return List.of(LakeNames.lowerCase(schema), LakeNames.lowerCase(table));
  }

  private static void walk(JsonNode node, String type, Consumer<ObjectNode> visitor) {
    if (node instanceof ObjectNode object && node.path("type").asText().equals(type)) {
      visitor.accept(object);
    }
    node.forEach(child -> walk(child, type, visitor));
  }
}
