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
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides which columns are left out. A decision stands until the config changes, whatever the
 * column or its table is renamed to; only taking a banned name can still put a column out.
 */
final class ColumnChoices {
  private static final Logger LOG = LoggerFactory.getLogger(ColumnChoices.class);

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

  /** For a table whose rows were those of another: a detached partition, or one that returns. */
  static ColumnChoice inherit(Selection selection, TableDescription table, MirroredTable former) {
    ColumnChoice choice = rebind(former, table);
    return choose(
        selection,
        table,
        former.describedAs(
            former.name(), Descriptions.chosen(table, choice), choice, former.shape()));
  }

  /**
   * After a restore, attribute numbers may mean nothing. Any column of an unknown name could then
   * be a left-out one that was renamed, and is left out too.
   */
  static ColumnChoice rebind(MirroredTable known, TableDescription table) {
    ColumnChoice before = known.choice();
    Set<String> mirrored =
        known.source().columns().stream().map(ColumnDescription::name).collect(toSet());
    boolean numbersHold = before.leftOut().isEmpty() || numbersHold(known, table);
    Map<Integer, String> leftOut = new TreeMap<>();
    for (ColumnDescription column : table.columns()) {
      if (mirrored.contains(column.name())) {
        continue;
      }
      if (numbersHold && before.leftOut().containsKey(column.number())) {
        leftOut.put(column.number(), before.leftOut().get(column.number()));
      } else if (!before.rule().keeps(column.name())) {
        leftOut.put(column.number(), column.name());
      } else if (!numbersHold) {
        LOG.warn(
            "{}.{} is left out, as it may be a left-out column under a new name; any change to the table's column rule lets it in",
            table.qualifiedName(),
            column.name());
        leftOut.put(column.number(), column.name());
      }
    }
    return new ColumnChoice(before.schema(), before.table(), before.rule(), leftOut);
  }

  /** Whether the table begins with the known columns, each under its number. */
  private static boolean numbersHold(MirroredTable known, TableDescription table) {
    NavigableMap<Integer, String> now = new TreeMap<>();
    table.columns().forEach(column -> now.put(column.number(), column.name()));
    NavigableSet<Integer> numbers = new TreeSet<>(known.choice().leftOut().keySet());
    known.source().columns().forEach(column -> numbers.add(column.number()));
    return now.headMap(numbers.last(), true).keySet().equals(numbers)
        && known.source().columns().stream()
            .allMatch(column -> column.name().equals(now.get(column.number())));
  }

  private static ColumnRule merge(ColumnRule inherited, ColumnRule own) {
    return new ColumnRule(
        inherited.keep().isEmpty() ? own.keep() : inherited.keep(),
        Stream.concat(inherited.leaveOut().stream(), own.leaveOut().stream()).distinct().toList());
  }
}
