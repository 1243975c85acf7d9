package dev.lockstep.core.selection;

import dev.lockstep.core.state.ColumnRule;
import dev.lockstep.core.value.MaskKey;
import dev.lockstep.core.value.ValueType;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which tables and columns are mirrored, under what names and in what layout. Where several rules
 * match a table, their leave-outs add up, and for all else the first that says something wins.
 */
public final class Selection {
  private static final Set<String> SYSTEM_SCHEMAS =
      Set.of("lockstep", "pg_catalog", "information_schema");

  /** Holds pg_repack's working copies, which become the tables that they are copies of. */
  private static final String REPACK_SCHEMA = "repack";

  private final List<TableName> included;
  private final List<TableName> excluded;
  private final List<SchemaRule> schemaRules;
  private final List<TableRule> tableRules;
  private final DeleteMode defaultDeletes;
  private final MaskKey maskKey;

  public record SchemaRule(NamePattern name, String lakeName) {}

  /**
   * @param leavesNoneOut whether it has an empty list of columns to leave out
   */
  public record TableRule(
      TableName name,
      @Nullable String lakeName,
      ColumnRule columns,
      boolean leavesNoneOut,
      List<String> partitionBy,
      List<String> sortBy,
      Map<String, String> properties,
      @Nullable DeleteMode deletes,
      Treatment treatment) {

    /** A masked column is guarded as a left-out one is, and then let in under its mask. */
    private ColumnRule guarded() {
      return new ColumnRule(
          columns.keep(),
          Stream.concat(columns.leaveOut().stream(), treatment.masks().keySet().stream()).toList());
    }
  }

  /** One entry of a rule's {@code leave-out-columns} or {@code mask-columns}. */
  public record LeftOut(TableName tables, String column, boolean masked) {}

  public Selection(
      List<TableName> included,
      List<TableName> excluded,
      List<SchemaRule> schemaRules,
      List<TableRule> tableRules,
      DeleteMode defaultDeletes,
      MaskKey maskKey) {
    this.maskKey = maskKey;
    this.included = included.isEmpty() ? List.of(TableName.parse("*")) : included;
    this.excluded = excluded;
    this.schemaRules = List.copyOf(schemaRules);
    this.tableRules = List.copyOf(tableRules);
    this.defaultDeletes = defaultDeletes;
  }

  public boolean includes(String schema, String table) {
    return inclusions(schema, table)
        .anyMatch(name -> !schema.equals(REPACK_SCHEMA) || name.schema().isLiteral());
  }

  /** Whether a table is named outright, as one must be that an extension owns. */
  public boolean includesByName(String schema, String table) {
    return inclusions(schema, table).anyMatch(TableName::isLiteral);
  }

  public boolean excludes(String schema, String table) {
    return excluded.stream().anyMatch(name -> name.matches(schema, table));
  }

  private Stream<TableName> inclusions(String schema, String table) {
    if (SYSTEM_SCHEMAS.contains(schema) || excludes(schema, table)) {
      return Stream.empty();
    }
    return included.stream().filter(name -> name.matches(schema, table));
  }

  /** The table's column lists, if the config has any. Masked columns count as left out. */
  public Optional<ColumnRule> columns(String schema, String table) {
    return merge(rules(schema, table).map(TableRule::guarded).toList());
  }

  /** Whether a column reaches the lake at all, be it under a mask. */
  public boolean keeps(String schema, String table, String column) {
    return merge(rules(schema, table).map(TableRule::columns).toList())
        .orElse(ColumnRule.ALL)
        .keeps(column);
  }

  public Treatment treatment(String schema, String table) {
    return rules(schema, table).map(TableRule::treatment).reduce(Treatment.NONE, Treatment::or);
  }

  /** Each rule's own. */
  public Map<TableName, Treatment> treatments() {
    Map<TableName, Treatment> treatments = new LinkedHashMap<>();
    tableRules.forEach(rule -> treatments.merge(rule.name(), rule.treatment(), Treatment::or));
    return treatments;
  }

  public MaskKey maskKey() {
    return maskKey;
  }

  private static Optional<ColumnRule> merge(List<ColumnRule> rules) {
    ColumnRule merged =
        new ColumnRule(
            firstList(rules, ColumnRule::keep),
            rules.stream().flatMap(rule -> rule.leaveOut().stream()).distinct().toList());
    return merged.equals(ColumnRule.ALL) ? Optional.empty() : Optional.of(merged);
  }

  public boolean hasColumnRules() {
    return tableRules.stream().anyMatch(rule -> !rule.guarded().equals(ColumnRule.ALL));
  }

  /** The names without a star under which something is kept out of the lake. */
  public List<TableName> guarding() {
    return Stream.concat(
            excluded.stream(),
            tableRules.stream()
                .filter(
                    rule -> !rule.columns().keep().isEmpty() || rule.treatment().where() != null)
                .map(TableRule::name))
        .filter(TableName::isLiteral)
        .toList();
  }

  public List<LeftOut> leftOut() {
    return tableRules.stream()
        .flatMap(
            rule ->
                rule.guarded().leaveOut().stream()
                    .map(
                        name ->
                            new LeftOut(
                                rule.name(), name, rule.treatment().mask(name).isPresent())))
        .toList();
  }

  /** Whether a table's own rule asks for a column, whatever the rules of other tables say. */
  public boolean admits(String schema, String table, String column) {
    return rules(schema, table)
        .anyMatch(rule -> rule.leavesNoneOut() || rule.columns().lists(column));
  }

  /** The name that the config gives a schema in the lake, or else the schema's own. */
  public String lakeSchema(String schema) {
    return schemaRules.stream()
        .filter(rule -> rule.name().matches(schema))
        .map(SchemaRule::lakeName)
        .findFirst()
        .orElse(schema);
  }

  public Optional<String> lakeTable(String schema, String table) {
    return rules(schema, table).flatMap(rule -> Stream.ofNullable(rule.lakeName())).findFirst();
  }

  public TableLayout layout(String schema, String table) {
    List<TableRule> rules = rules(schema, table).toList();
    Map<String, String> properties = new HashMap<>();
    rules.forEach(rule -> rule.properties().forEach(properties::putIfAbsent));
    return new TableLayout(
        firstList(rules, TableRule::partitionBy),
        firstList(rules, TableRule::sortBy),
        Map.copyOf(properties),
        rules.stream()
            .flatMap(rule -> Stream.ofNullable(rule.deletes()))
            .findFirst()
            .orElse(defaultDeletes));
  }

  /** Whether any table may get deletion vectors or variants. */
  public boolean needsFormat3() {
    return treatments().values().stream()
            .anyMatch(rule -> rule.types().containsValue(ValueType.of(ValueType.Kind.VARIANT)))
        || defaultDeletes == DeleteMode.VECTOR
        || tableRules.stream().anyMatch(rule -> rule.deletes() == DeleteMode.VECTOR);
  }

  /** The names that ought to match a table: those of rules, and those written without a star. */
  public List<TableName> named() {
    NamePattern any = NamePattern.parse("*");
    return Stream.of(
            included.stream().filter(TableName::isLiteral),
            excluded.stream().filter(TableName::isLiteral),
            schemaRules.stream().map(rule -> new TableName(rule.name(), any)),
            tableRules.stream().map(TableRule::name))
        .flatMap(names -> names)
        .toList();
  }

  /** The columns that each rule names, all of which ought to exist. */
  public Map<TableName, List<String>> namedColumns() {
    Map<TableName, List<String>> named = new LinkedHashMap<>();
    for (TableRule rule : tableRules) {
      named.put(
          rule.name(),
          Stream.concat(rule.columns().keep().stream(), rule.guarded().leaveOut().stream())
              .toList());
    }
    return named;
  }

  private Stream<TableRule> rules(String schema, String table) {
    return tableRules.stream().filter(rule -> rule.name().matches(schema, table));
  }

  private static <T> List<String> firstList(List<T> rules, Function<T, List<String>> list) {
    return rules.stream().map(list).filter(items -> !items.isEmpty()).findFirst().orElse(List.of());
  }

  @Override
  public String toString() {
    return excluded.isEmpty() ? included.toString() : included + " except " + excluded;
  }
}
