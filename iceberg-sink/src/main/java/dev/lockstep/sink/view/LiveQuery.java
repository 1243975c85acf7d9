package dev.lockstep.sink.view;

import static java.util.stream.Collectors.joining;

import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.Shape;
import dev.lockstep.sink.lake.TargetSchema;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;

/**
 * The merge of a target with the changes that it lacks.
 *
 * <p>A row lives unless a later delete names it. So the target and the changelog's inserts are read
 * alike, as candidates, which lets an engine push a filter or a projection into both. Only the
 * deletes, which are few, are gathered.
 */
public final class LiveQuery {
  private static final Template KEYED = new Template("merge-keyed.sql");
  private static final Template SPANNED = new Template("merge-spanned.sql");
  private static final Template SORTED = new Template("merge-sorted.sql");
  private static final Template PREFILTERED = new Template("merge-prefiltered.sql");

  private final Dialect dialect;
  private final Shape shape;
  private final Schema schema;

  public LiveQuery(Dialect dialect, Shape shape) {
    this.dialect = dialect;
    this.shape = shape;
    this.schema = TargetSchema.of(shape, shape.current());
  }

  /** The columns of the result, which are the target's. */
  public Schema schema() {
    return schema;
  }

  /**
   * The query.
   *
   * @param target a relation with the target's rows
   * @param unapplied a relation with the changelog's rows that follow them
   * @param last an expression for the last batch to merge
   * @param guarded the same number, from an expression that may fail: it is evaluated before any
   *     row is returned, and in as few places as can be
   */
  public String sql(String target, String unapplied, String last, String guarded) {
    Identity identity = new Identity(dialect, shape);
    Map<String, String> changelogColumns = changelogColumns();
    Map<String, Object> parts = new HashMap<>();
    parts.put("target", target);
    parts.put("unapplied", unapplied);
    parts.put("changes", "(SELECT * FROM " + unapplied + " u WHERE _batch <= " + last + ")");
    parts.put("guarded", guarded);
    parts.put("changelogColumns", String.join(", ", changelogColumns.keySet()));
    parts.put(
        "targetAsChangelog",
        changelogColumns.entrySet().stream()
            .map(column -> column.getValue() + " AS " + column.getKey())
            .collect(joining(", ")));
    parts.put("columns", columns());
    if (identity.isJoinableKey()) {
      Template merge = dialect.joinsSubqueries() ? SPANNED : KEYED;
      return merge.fill(joinedOn(identity.joinKey(), parts));
    }
    parts.put("identity", String.join(", ", identity.grouping()));
    List<String> prefilter = identity.prefilter();
    return prefilter.isEmpty() ? SORTED.fill(parts) : PREFILTERED.fill(joinedOn(prefilter, parts));
  }

  private static Map<String, Object> joinedOn(List<String> key, Map<String, Object> parts) {
    parts.put("key", String.join(", ", key));
    parts.put("namedKey", each(key, i -> key.get(i) + " AS k" + i, ", "));
    parts.put("sameKey", each(key, i -> key.get(i) + " = d.k" + i, " AND "));
    return parts;
  }

  private static String each(List<String> key, IntFunction<String> part, String separator) {
    return IntStream.range(0, key.size()).mapToObj(part).collect(joining(separator));
  }

  /** Each changelog column that the merge carries, with where the target has the same. */
  private Map<String, String> changelogColumns() {
    Map<String, String> changelogColumns = new LinkedHashMap<>();
    for (Column column : shape.columnsAt(shape.current())) {
      String name = dialect.identifier(column.name());
      changelogColumns.put(column.changelogName(), "t." + name);
      if (column.type().canBeInexact()) {
        changelogColumns.put(column.exactChangelogName(), "t." + TargetSchema.EXACT + "." + name);
      }
    }
    if (shape.version(shape.current()).hasLeaf()) {
      changelogColumns.put("_leaf", "t._leaf");
    }
    return changelogColumns;
  }

  private String columns() {
    List<String> columns = new ArrayList<>();
    List<String> exact = new ArrayList<>();
    for (Column column : shape.columnsAt(shape.current())) {
      columns.add(column.changelogName() + " AS " + dialect.identifier(column.name()));
      if (column.type().canBeInexact()) {
        exact.add(column.exactChangelogName());
      }
    }
    if (!exact.isEmpty()) {
      columns.add(exactColumn(dialect, schema, exact));
    }
    if (shape.version(shape.current()).hasLeaf()) {
      columns.add("_leaf");
    }
    return String.join(", ", columns);
  }

  /** {@code _exact} from its fields. As in a target, it is null in a row whose values all fit. */
  static String exactColumn(Dialect dialect, Schema schema, List<String> texts) {
    String struct = dialect.struct(schema.findType(TargetSchema.EXACT).asStructType(), texts);
    String any = texts.stream().map(text -> text + " IS NOT NULL").collect(joining(" OR "));
    return dialect.valueIf(any, struct) + " AS " + TargetSchema.EXACT;
  }
}
