package dev.lockstep.core.evolution;

import dev.lockstep.core.selection.Selection;
import dev.lockstep.core.selection.Treatment;
import dev.lockstep.core.source.ColumnDescription;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.ColumnChoice;
import dev.lockstep.core.state.TableRules;
import dev.lockstep.core.value.ChosenTypes;
import dev.lockstep.core.value.ValueType;
import dev.lockstep.core.value.ValueTypes;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Applies the config's masks, types and other treatments to a table, whatever it is renamed to. */
final class RuleChoices {
  private RuleChoices() {}

  /** A rule for the table's present name comes before one that it has brought along. */
  static TableRules choose(Selection selection, TableDescription table, TableRules before) {
    Treatment brought =
        before.equals(TableRules.NONE)
            ? Treatment.NONE
            : selection.treatment(before.schema(), before.table());
    Treatment treatment = selection.treatment(table.schema(), table.name()).or(brought);
    Map<Integer, TableRules.ChosenType> types = new TreeMap<>();
    treatment
        .types()
        .forEach(
            (name, type) ->
                named(name, table, before)
                    .ifPresent(number -> types.put(number, new TableRules.ChosenType(name, type))));
    boolean keepsPartitions = Boolean.TRUE.equals(treatment.keepsPartitions());
    if (types.isEmpty()
        && treatment.where() == null
        && !treatment.hasHistory()
        && !keepsPartitions) {
      return TableRules.NONE;
    }
    boolean staysBrought = !brought.equals(Treatment.NONE);
    return new TableRules(
        staysBrought ? before.schema() : table.schema(),
        staysBrought ? before.table() : table.name(),
        types,
        treatment.where(),
        treatment.hasHistory(),
        keepsPartitions);
  }

  /** The same rules for a table whose columns have other numbers. */
  static TableRules renumbered(TableRules rules, TableDescription before, TableDescription after) {
    Map<Integer, TableRules.ChosenType> types = new TreeMap<>();
    for (ColumnDescription old : before.columns()) {
      TableRules.ChosenType type = rules.types().get(old.number());
      if (type != null) {
        named(old.name(), after, TableRules.NONE).ifPresent(number -> types.put(number, type));
      }
    }
    return new TableRules(
        rules.schema(),
        rules.table(),
        types,
        rules.where(),
        rules.history(),
        rules.keepsPartitions());
  }

  /** The lake types that are not the usual ones of their columns, by attribute number. */
  static Map<Integer, ValueType> types(
      TableDescription table, ColumnChoice choice, TableRules rules) {
    Map<Integer, ValueType> types = new HashMap<>();
    for (ColumnDescription column : table.columns()) {
      Optional.ofNullable(choice.masks().get(column.number()))
          .map(ValueType::masked)
          .or(
              () ->
                  Optional.ofNullable(rules.types().get(column.number()))
                      .flatMap(chosen -> ChosenTypes.of(table, column, chosen.type())))
          .filter(type -> !type.equals(ValueTypes.of(column.type())))
          .ifPresent(type -> types.put(column.number(), type));
    }
    return types;
  }

  /** The column that a rule's name has stood for, or else the one that has it now. */
  private static Optional<Integer> named(String name, TableDescription table, TableRules before) {
    Predicate<ColumnDescription> stoodFor =
        column ->
            Optional.ofNullable(before.types().get(column.number()))
                .filter(type -> type.column().equalsIgnoreCase(name))
                .isPresent();
    return Stream.concat(
            table.columns().stream().filter(stoodFor),
            table.columns().stream().filter(column -> column.name().equalsIgnoreCase(name)))
        .map(ColumnDescription::number)
        .findFirst();
  }
}
