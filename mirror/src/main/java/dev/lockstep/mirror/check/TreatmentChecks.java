package dev.lockstep.mirror.check;

import dev.lockstep.core.error.Spelling;
import dev.lockstep.core.evolution.Descriptions;
import dev.lockstep.core.selection.Selection;
import dev.lockstep.core.selection.TableName;
import dev.lockstep.core.selection.Treatment;
import dev.lockstep.core.source.ColumnDescription;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.ColumnRule;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.TableRules;
import dev.lockstep.core.value.ChosenTypes;
import dev.lockstep.core.value.ValueType;
import dev.lockstep.ddl.RowFilters;
import dev.lockstep.mirror.config.MirrorConfig;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Whether each table can have the types, the filter and the history that its rule asks for. What a
 * migration has made impossible since is only a warning, as it must not stop the mirror.
 */
final class TreatmentChecks {
  private final MirrorConfig config;
  private final @Nullable Boundary lake;
  private final List<TableDescription> selected;
  private final Map<Long, MirroredTable> known = new HashMap<>();
  private final List<Finding> findings = new ArrayList<>();

  TreatmentChecks(MirrorConfig config, List<TableDescription> all, @Nullable Boundary lake) {
    this.config = config;
    this.lake = lake;
    this.selected =
        all.stream()
            .filter(table -> !table.isPartition() && Descriptions.isSelected(config.scope(), table))
            .toList();
    if (lake != null) {
      lake.tables().stream()
          .filter(table -> table.droppedAt() == null)
          .forEach(table -> known.put(table.source().oid(), table));
    }
  }

  List<Finding> findings(Connection source, int serverVersion, boolean hasTriggers)
      throws SQLException {
    config
        .selection()
        .treatments()
        .forEach(
            (name, rule) -> rule.types().forEach((column, type) -> checkType(name, column, type)));
    for (TableDescription table : selected) {
      Treatment treatment = config.selection().treatment(table.schema(), table.name());
      if (treatment.hasHistory() && table.key().isEmpty()) {
        refuseHistory(table);
      }
      String where = treatment.where();
      if (where != null) {
        checkFilter(source, table, where, serverVersion, hasTriggers);
      }
    }
    advise(
        "numeric",
        "these are decimal(38,18) in the lake, which overflows when two are multiplied",
        "decimal(18,4)");
    advise("money", "these are text in the lake, and cannot be summed", "decimal(19,2)");
    return findings;
  }

  private void checkType(TableName rule, String name, ValueType type) {
    List<TableDescription> tables =
        selected.stream().filter(table -> rule.matches(table.schema(), table.name())).toList();
    List<String> columns = new ArrayList<>();
    boolean matched = false;
    for (TableDescription table : tables) {
      MirroredTable mirrored = known.get(table.oid());
      boolean wasChosen =
          mirrored != null
              && mirrored.rules().types().containsValue(new TableRules.ChosenType(name, type));
      matched |=
          wasChosen
              || (mirrored != null
                  && mirrored.shape().columns().stream()
                      .anyMatch(old -> old.sourceName().equalsIgnoreCase(name)));
      for (ColumnDescription column : table.columns()) {
        columns.add(column.name());
        if (column.name().equalsIgnoreCase(name) && ChosenTypes.of(table, column, type).isEmpty()) {
          String message =
              "%s.%s is %s, and cannot be %s in the lake"
                  .formatted(
                      table.qualifiedName(),
                      column.name(),
                      column.declaredType(),
                      type.icebergType(1));
          add(
              !wasChosen,
              message,
              "a decimal takes numeric, integers and money; uuid and time take their own types; variant takes JSON beside a key; string takes any");
        }
      }
    }
    if (!matched && !columns.isEmpty() && columns.stream().noneMatch(name::equalsIgnoreCase)) {
      add(
          true,
          "types names what is no column: " + rule + "." + name,
          "did you mean " + Spelling.nearest(name, columns) + "?");
    }
  }

  private void refuseHistory(TableDescription table) {
    MirroredTable mirrored = known.get(table.oid());
    boolean isNamed =
        config.selection().treatments().entrySet().stream()
            .anyMatch(
                rule ->
                    rule.getKey().isLiteral()
                        && rule.getValue().hasHistory()
                        && rule.getKey().matches(table.schema(), table.name()));
    boolean isNewRule = mirrored == null ? isNamed || lake == null : !mirrored.rules().history();
    add(
        isNewRule,
        table.qualifiedName() + " has no key, so it can have no history",
        "add a primary key, or give it an earlier rule with history: false");
  }

  private void checkFilter(
      Connection source,
      TableDescription table,
      String where,
      int serverVersion,
      boolean hasTriggers)
      throws SQLException {
    String name = table.qualifiedName();
    MirroredTable mirrored = known.get(table.oid());
    if (serverVersion < RowFilters.FIRST_VERSION) {
      add(
          true,
          "where needs PostgreSQL " + RowFilters.FIRST_VERSION + ", for " + name,
          "remove it, or upgrade the server");
    } else if (!hasTriggers) {
      add(
          true,
          "where needs event triggers, or a change of the replica identity of "
              + name
              + " would make its UPDATE fail",
          "have a superuser run the SQL of `lockstep setup --print`");
    } else {
      boolean isNewRule = mirrored == null || !where.equals(mirrored.rules().where());
      RowFilters.objection(source, table, where)
          .ifPresent(
              reason ->
                  add(
                      isNewRule,
                      "PostgreSQL refuses the where of " + name + ": " + reason,
                      "use the table's present columns, and only built-in types and immutable functions"));
      findings.add(
          Finding.note(
              "ALTER TYPE and DROP COLUMN fail on the columns that the where of " + name + " names",
              "first run SELECT lockstep.release('the_table'); in the same transaction"));
    }
  }

  private void advise(String type, String message, String choice) {
    List<String> names = new ArrayList<>();
    for (TableDescription table : selected) {
      Selection selection = config.selection();
      Set<String> chosen = selection.treatment(table.schema(), table.name()).types().keySet();
      ColumnRule rule = selection.columns(table.schema(), table.name()).orElse(ColumnRule.ALL);
      table.columns().stream()
          .filter(column -> column.type().name().equals(type) && column.type().modifier() < 0)
          .filter(
              column ->
                  rule.keeps(column.name())
                      && chosen.stream().noneMatch(column.name()::equalsIgnoreCase))
          .forEach(column -> names.add(table.qualifiedName() + "." + column.name()));
    }
    Finding.advice(
            message, "in the table's rule, choose a type: types: {the_column: \"" + choice + "\"}")
        .about(names)
        .forEach(findings::add);
  }

  private void add(boolean isError, String message, String cure) {
    findings.add(isError ? Finding.error(message, cure) : Finding.warning(message, cure));
  }
}
