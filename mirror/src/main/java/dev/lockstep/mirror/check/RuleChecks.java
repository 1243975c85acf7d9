package dev.lockstep.mirror.check;

import dev.lockstep.core.error.Spelling;
import dev.lockstep.core.evolution.ColumnChoices;
import dev.lockstep.core.evolution.ColumnNames;
import dev.lockstep.core.evolution.Descriptions;
import dev.lockstep.core.evolution.LeftOutNames;
import dev.lockstep.core.selection.Selection;
import dev.lockstep.core.selection.Selection.LeftOut;
import dev.lockstep.core.selection.TableName;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.ColumnChoice;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.RuleMemory;
import dev.lockstep.mirror.config.MirrorConfig;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Whether the names in the config mean something in the source. One that could leak is an error.
 */
final class RuleChecks {
  private final MirrorConfig config;
  private final Selection selection;
  private final List<TableDescription> all;
  private final List<TableDescription> roots;
  private final Map<Long, MirroredTable> known = new HashMap<>();
  private final ColumnChoices choices;
  private final Set<Finding> findings = new LinkedHashSet<>();

  private RuleChecks(MirrorConfig config, List<TableDescription> all, @Nullable Boundary lake) {
    this.config = config;
    this.selection = config.selection();
    this.all = all;
    this.roots = all.stream().filter(table -> !table.isPartition()).toList();
    List<MirroredTable> tables = lake == null ? List.of() : lake.tables();
    tables.stream()
        .filter(table -> table.droppedAt() == null)
        .forEach(table -> known.put(table.source().oid(), table));
    this.choices =
        new ColumnChoices(selection, lake == null ? RuleMemory.NONE : lake.rules(), tables, roots);
  }

  static List<Finding> of(
      MirrorConfig config, List<TableDescription> all, @Nullable Boundary lake) {
    RuleChecks checks = new RuleChecks(config, all, lake);
    checks.selection.named().forEach(checks::checkTableName);
    checks.selection.guarding().forEach(checks::checkGuard);
    checks.selection.namedColumns().forEach(checks::checkColumnNames);
    if (checks.selection.hasColumnRules()) {
      checks.checkLeftOut();
    }
    return List.copyOf(checks.findings);
  }

  private void checkTableName(TableName name) {
    if (!roots.isEmpty() && roots.stream().noneMatch(table -> matches(name, table))) {
      findings.add(Finding.warning(noTable(name), cure(name)));
    }
  }

  /**
   * A name that misses a new table by a slip would let it in. Names that differ in their digits are
   * those of a series, whose earlier tables may be gone.
   */
  private void checkGuard(TableName name) {
    if (roots.stream().anyMatch(table -> matches(name, table))) {
      return;
    }
    for (TableDescription table : roots) {
      String actual = table.qualifiedName();
      if (Descriptions.isSelected(config.scope(), table)
          && !known.containsKey(table.oid())
          && selection.columns(table.schema(), table.name()).isEmpty()
          && Spelling.isSlip(name.toString(), actual)
          && !name.toString()
              .replaceAll("\\d", "")
              .equalsIgnoreCase(actual.replaceAll("\\d", ""))) {
        findings.removeIf(finding -> finding.message().equals(noTable(name)));
        findings.add(
            Finding.error(
                noTable(name) + ", so all of " + actual + " would reach the lake",
                "did you mean " + actual + "? If not, end the name with *"));
      }
    }
  }

  private static String noTable(TableName name) {
    return "the config names what is no table: " + name;
  }

  private String cure(TableName name) {
    List<String> names = roots.stream().map(TableDescription::qualifiedName).toList();
    return all.stream().anyMatch(table -> matches(name, table))
        ? "a partition goes by its root's name"
        : "did you mean " + Spelling.nearest(name.toString(), names) + "?";
  }

  private void checkColumnNames(TableName name, List<String> named) {
    List<String> columns =
        roots.stream()
            .filter(table -> matches(name, table))
            .flatMap(table -> ColumnNames.of(table).columns().values().stream())
            .toList();
    for (String column : named) {
      if (!columns.isEmpty() && columns.stream().noneMatch(column::equalsIgnoreCase)) {
        findings.add(
            Finding.warning(
                noColumn(name, column), "did you mean " + Spelling.nearest(column, columns) + "?"));
      }
    }
  }

  private void checkLeftOut() {
    List<String> borrowed = new ArrayList<>();
    for (TableDescription table : roots) {
      ColumnNames names = ColumnNames.of(table);
      for (LeftOut entry : LeftOutNames.misspelt(selection, choices.matched(), names)) {
        String message = noColumn(entry.tables(), entry.column());
        findings.removeIf(finding -> finding.message().equals(message));
        findings.add(Finding.error(message, LeftOutNames.cure(entry, names)));
      }
      if (Descriptions.isSelected(config.scope(), table)) {
        ColumnChoice choice = choices.choose(names, known.get(table.oid()));
        List<ColumnChoice.Hidden> hidden = choice.hidden();
        hidden.stream()
            .filter(column -> !column.borrowed().isEmpty() && choice.omits(column.number()))
            .forEach(column -> borrowed.add(table.qualifiedName() + "." + column.name()));
        selection.leftOut().forEach(entry -> checkMeantFor(entry, table, hidden));
      }
    }
    Finding.warning(
            "these are left out, as they may hold the values of a left-out column",
            "to mirror one, list it in its table's keep-columns, or give that table leave-out-columns: []")
        .about(borrowed)
        .forEach(findings::add);
  }

  /** A rule may come before its table, but not if it seems meant for one that would leak. */
  private void checkMeantFor(
      LeftOut entry, TableDescription table, List<ColumnChoice.Hidden> hidden) {
    TableName name = entry.tables();
    if (!LeftOutNames.isMatched(entry, choices.matched())
        && name.isLiteral()
        && ColumnNames.of(table).has(entry.column())
        && hidden.stream().noneMatch(column -> column.name().equalsIgnoreCase(entry.column()))
        && roots.stream().noneMatch(root -> matches(name, root))
        && (name.table().matches(table.name())
            || Spelling.isSlip(name.toString(), table.qualifiedName())
            || all.stream().anyMatch(part -> part.root() == table.oid() && matches(name, part)))) {
      findings.add(
          Finding.error(
              "the rule for %s matches no table, so %s.%s would reach the lake"
                  .formatted(name, table.qualifiedName(), entry.column()),
              cure(name)));
    }
  }

  private static String noColumn(TableName table, String column) {
    return "the config names what is no column: " + table + "." + column;
  }

  private static boolean matches(TableName name, TableDescription table) {
    return name.matches(table.schema(), table.name());
  }
}
