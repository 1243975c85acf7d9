package dev.lockstep.cli.query;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.lockstep.sink.lake.ChangelogSchema;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Learns what a query reads of each relation, from DuckDB's plan of it over empty tables with their
 * columns. A filter that is not understood here only means that more files are read.
 */
final class Needs {
  /**
   * With its statistics DuckDB would know that the tables are empty, and plan no scan. A plan that
   * looks rows up late cannot be printed.
   */
  private static final String WITHOUT_STATISTICS =
      "SET disabled_optimizers = 'statistics_propagation,late_materialization'";

  private static final Map<String, Expression.Operation> COMPARISONS =
      Map.of(
          "COMPARE_EQUAL", Expression.Operation.EQ,
          "COMPARE_LESSTHAN", Expression.Operation.LT,
          "COMPARE_LESSTHANOREQUALTO", Expression.Operation.LT_EQ,
          "COMPARE_GREATERTHAN", Expression.Operation.GT,
          "COMPARE_GREATERTHANOREQUALTO", Expression.Operation.GT_EQ);

  private final List<JsonNode> scans;
  private final boolean planned;
  private final long rows;

  Needs(DuckDb duck, NamedTables query) throws SQLException {
    String sql = query.sql();
    rows = query.limit();
    duck.execute(WITHOUT_STATISTICS);
    try {
      JsonNode plan =
          duck.query(
              "SELECT CAST(json_serialize_plan("
                  + duck.literal(sql)
                  + ", optimize := true) AS varchar)",
              result ->
                  result.next() ? DuckDb.parse(result.getString(1)) : MissingNode.getInstance());
      scans = plan.findParents("table_filters");
      planned = plan.has("plans");
      if (Set.of("binder", "catalog").contains(plan.path("error_type").asText())) {
        duck.execute("EXPLAIN " + sql); // It throws in DuckDB's words, before anything is fetched.
      }
    } finally {
      duck.execute("RESET disabled_optimizers");
    }
  }

  /** All of a relation, if there is no plan. */
  Need of(String duckSchema, String table, Schema schema) {
    Need read =
        scans.stream()
            .filter(
                scan ->
                    scan.path("function_data").path("schema").asText().equalsIgnoreCase(duckSchema))
            .filter(
                scan -> scan.path("function_data").path("table").asText().equalsIgnoreCase(table))
            .map(scan -> of(scan, schema))
            .reduce(Need::or)
            .orElseGet(
                () -> planned ? new Need(Set.of(), Expressions.alwaysTrue()) : Need.allOf(schema));
    // Of a union whose columns are all unused, DuckDB reads the first.
    return new Need(read.fields(), read.filter(), rows)
        .with(List.of(schema.columns().get(0).fieldId()));
  }

  private static Need of(JsonNode scan, Schema schema) {
    List<Types.NestedField> columns = schema.columns();
    Set<Integer> fields = new HashSet<>();
    for (JsonNode column : scan.path("column_indexes")) {
      JsonNode index = column.path("index");
      if (index.canConvertToInt() && index.asInt() < columns.size()) {
        fields.add(columns.get(index.asInt()).fieldId());
      }
    }
    Expression all = Expressions.alwaysTrue();
    for (JsonNode filter : scan.path("table_filters").path("filters")) {
      Types.NestedField column = columns.get(filter.path("key").asInt());
      fields.add(column.fieldId());
      all = Expressions.and(all, expression(column, filter.path("value")));
    }
    return new Need(fields, all);
  }

  private static Expression expression(Types.NestedField column, JsonNode filter) {
    Stream<Expression> children =
        filter.path("child_filters").valueStream().map(child -> expression(column, child));
    return switch (filter.path("filter_type").asText()) {
      case "CONJUNCTION_AND" -> children.reduce(Expressions.alwaysTrue(), Expressions::and);
      case "CONJUNCTION_OR" -> children.reduce(Expressions::or).orElse(Expressions.alwaysTrue());
      case "OPTIONAL_FILTER" -> expression(column, filter.path("child_filter"));
      case "CONSTANT_COMPARISON" ->
          compare(
              column,
              COMPARISONS.get(filter.path("comparison_type").asText()),
              filter.path("constant"));
      case "IN_FILTER" ->
          filter
              .path("values")
              .valueStream()
              .map(value -> compare(column, Expression.Operation.EQ, value))
              .reduce(Expressions::or)
              .orElse(Expressions.alwaysTrue());
      default -> Expressions.alwaysTrue();
    };
  }

  /** These types have the same order in both, and DuckDB stores them as Iceberg does. */
  private static Expression compare(
      Types.NestedField column, Expression.@Nullable Operation operation, JsonNode constant) {
    JsonNode value = constant.path("value");
    Object literal =
        switch (column.type().typeId()) {
          case INTEGER, LONG, DATE, TIMESTAMP -> value.isIntegralNumber() ? value.asLong() : null;
          case STRING -> value.textValue();
          default -> null;
        };
    // A change feed shows the batch of its first row with another sign than it is stored with.
    return operation == null
            || literal == null
            || column.name().equals(ChangelogSchema.BATCH.name())
        ? Expressions.alwaysTrue()
        : Expressions.predicate(operation, column.name(), Expressions.lit(literal));
  }
}
