package dev.lockstep.core.evolution;

import dev.lockstep.core.error.Spelling;
import dev.lockstep.core.selection.Selection;
import dev.lockstep.core.selection.Selection.LeftOut;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.ColumnChoice;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.RuleMemory;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;

/**
 * Tells a misspelt entry of {@code leave-out-columns}, which would let the column that was meant
 * into the lake, from one whose column has been renamed or dropped since.
 */
public final class LeftOutNames {
  private LeftOutNames() {}

  /** The entries of today's config that name a column, or once did. */
  static Set<String> matched(
      Selection selection,
      RuleMemory memory,
      Collection<MirroredTable> known,
      List<TableDescription> described) {
    Set<String> matched = new TreeSet<>();
    for (LeftOut entry : selection.leftOut()) {
      if (memory.matched().contains(key(entry))
          || described.stream().anyMatch(table -> names(entry, ColumnNames.of(table)))
          || known.stream().anyMatch(table -> names(entry, table))) {
        matched.add(key(entry));
      }
    }
    return matched;
  }

  public static boolean isMatched(LeftOut entry, Set<String> matched) {
    return matched.contains(key(entry));
  }

  /**
   * The entries for this table that have never named a column. One for many tables may be a
   * precaution, and counts only if the table has a column of nearly that name.
   */
  public static List<LeftOut> misspelt(
      Selection selection, Set<String> matched, ColumnNames table) {
    return selection.leftOut().stream()
        .filter(entry -> entry.tables().matches(table.schema(), table.table()))
        .filter(entry -> !isMatched(entry, matched))
        .filter(
            entry ->
                entry.tables().isLiteral()
                    || table.columns().values().stream()
                        .anyMatch(column -> Spelling.isSlip(entry.column(), column)))
        .toList();
  }

  /** The cure for a misspelt entry. */
  public static String cure(LeftOut entry, ColumnNames table) {
    String key = entry.masked() ? "correct mask-columns" : "correct leave-out-columns";
    return table.columns().isEmpty()
        ? key
        : key
            + ": did you mean "
            + Spelling.nearest(entry.column(), table.columns().values())
            + "?";
  }

  private static boolean names(LeftOut entry, ColumnNames table) {
    return entry.tables().matches(table.schema(), table.table()) && table.has(entry.column());
  }

  private static boolean names(LeftOut entry, MirroredTable table) {
    ColumnChoice choice = table.choice();
    if (!entry.tables().matches(choice.schema(), choice.table())
        && !entry.tables().matches(table.source().schema(), table.source().name())) {
      return false;
    }
    List<String> names = new ArrayList<>(ColumnNames.of(table).columns().values());
    names.addAll(choice.leftOut().values());
    choice.hidden().forEach(column -> column.borrowed().forEach(ban -> names.add(ban.column())));
    return names.stream().anyMatch(entry.column()::equalsIgnoreCase);
  }

  private static String key(LeftOut entry) {
    return (entry.tables() + "." + entry.column()).toLowerCase(Locale.ROOT);
  }
}
