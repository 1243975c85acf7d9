package dev.lockstep.job.table;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.ddl.ColumnDescription;
import dev.lockstep.ddl.TableDescription;
import dev.lockstep.job.config.Selection;
import dev.lockstep.sink.state.ColumnChoice;
import dev.lockstep.sink.state.ColumnRule;
import dev.lockstep.sink.state.MirroredTable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which columns are left out. A decision stands until the config changes, whatever the
 * column or its table is renamed to; only taking a banned name can still put a column out.
 */
final class ColumnChoices {
  private ColumnChoices() {}

  /**
   * @param table its description, which may already lack the columns that were left out
   */
  static ColumnChoice choose(
      Selection selection, TableDescription table, @Nullable MirroredTable known) {
    ColumnChoice before = known == null ? null : known.choice();
    Optional<ColumnRule> inherited =
        before == null ? Optional.empty() : selection.columns(before.schema(), before.table());
    ColumnRule rule =
        merge(
            inherited.orElse(ColumnRule.ALL),
            selection.columns(table.schema(), table.name()).orElse(ColumnRule.ALL));
    boolean stands = before != null && rule.equals(before.rule());
    Map<Integer, String> leftOut = new TreeMap<>(before == null ? Map.of() : before.leftOut());
    if (!stands) {
      leftOut.values().removeIf(rule::keeps);
    }
    Set<Integer> mirrored =
        known == null || !stands
            ? Set.of()
            : known.source().columns().stream().map(ColumnDescription::number).collect(toSet());
    ColumnRule bans = new ColumnRule(List.of(), rule.leaveOut());
    for (ColumnDescription column : table.columns()) {
      if (!(mirrored.contains(column.number()) ? bans : rule).keeps(column.name())) {
        leftOut.putIfAbsent(column.number(), column.name());
      }
    }
    return before != null && inherited.isPresent()
        ? new ColumnChoice(before.schema(), before.table(), rule, leftOut)
        : new ColumnChoice(table.schema(), table.name(), rule, leftOut);
  }

  /** After a restore, attribute numbers mean nothing: only a column that was mirrored stays so. */
  static ColumnChoice rebind(MirroredTable known, TableDescription table) {
    ColumnChoice before = known.choice();
    Set<String> mirrored =
        known.source().columns().stream().map(ColumnDescription::name).collect(toSet());
    Map<Integer, String> leftOut = new TreeMap<>();
    table.columns().stream()
        .filter(column -> !before.leftOut().isEmpty() && !mirrored.contains(column.name()))
        .forEach(column -> leftOut.put(column.number(), column.name()));
    return new ColumnChoice(before.schema(), before.table(), before.rule(), leftOut);
  }

  private static ColumnRule merge(ColumnRule inherited, ColumnRule own) {
    return new ColumnRule(
        inherited.keep().isEmpty() ? own.keep() : inherited.keep(),
        Stream.concat(inherited.leaveOut().stream(), own.leaveOut().stream()).distinct().toList());
  }
}
