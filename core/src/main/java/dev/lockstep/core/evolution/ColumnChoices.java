package dev.lockstep.core.evolution;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.selection.Selection;
import dev.lockstep.core.source.ColumnDescription;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.ColumnChoice;
import dev.lockstep.core.state.ColumnChoice.Ban;
import dev.lockstep.core.state.ColumnChoice.Hidden;
import dev.lockstep.core.state.ColumnRule;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.RuleMemory;
import dev.lockstep.core.value.Mask;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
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
 * Decides which columns are left out. A decision lasts until the config lifts the ban behind it,
 * whatever the column or its table is renamed to. A table that has all the columns of a ruled one
 * is taken for a copy of it, and borrows its bans.
 */
public final class ColumnChoices {
  private static final Logger LOG = LoggerFactory.getLogger(ColumnChoices.class);

  /** A table that leaves columns out. */
  private record Lender(ColumnNames names, ColumnChoice choice) {}

  private final Selection selection;
  private final Set<String> matched;
  private final List<Lender> lenders = new ArrayList<>();

  /**
   * @param known the tables of the lake, oldest first
   * @param described tables as they are now, which may differ from what is known of them
   */
  public ColumnChoices(
      Selection selection,
      RuleMemory memory,
      Collection<MirroredTable> known,
      List<TableDescription> described) {
    this.selection = selection;
    this.matched = LeftOutNames.matched(selection, memory, known, described);
    if (!selection.hasColumnRules()) {
      return;
    }
    Map<Long, ColumnNames> names = new LinkedHashMap<>();
    Map<Long, MirroredTable> present = new LinkedHashMap<>();
    memory.ruled().forEach(table -> names.put(table.oid(), ColumnNames.of(table)));
    List<Lender> found = new ArrayList<>();
    memory
        .originals()
        .forEach(table -> found.add(new Lender(ColumnNames.of(table), table.choice())));
    for (MirroredTable table : known) {
      if (table.droppedAt() == null) {
        names.put(table.source().oid(), ColumnNames.of(table));
        present.put(table.source().oid(), table);
      } else {
        found.add(new Lender(ColumnNames.of(table), table.choice()));
      }
    }
    described.stream()
        .filter(table -> !table.isPartition())
        .forEach(table -> names.put(table.oid(), ColumnNames.of(table)));
    names.forEach((oid, table) -> found.add(new Lender(table, choose(table, present.get(oid)))));
    found.stream().filter(lender -> !lender.choice().hidden().isEmpty()).forEach(lenders::add);
  }

  /**
   * Some tables' descriptions without the defaults of their hidden columns, so that they may be
   * stored.
   */
  public static List<TableDescription> withoutHiddenValues(
      Selection selection, Boundary lake, List<TableDescription> described) {
    Map<Long, Set<String>> hidden = new HashMap<>();
    foreseen(selection, lake, described)
        .forEach(
            (oid, choice) ->
                hidden.put(oid, choice.hidden().stream().map(Hidden::name).collect(toSet())));
    return described.stream()
        .map(
            table ->
                table.withColumns(
                    table.columns().stream()
                        .map(
                            column ->
                                hidden.getOrDefault(table.root(), Set.of()).contains(column.name())
                                    ? column.withoutValues()
                                    : column)
                        .toList()))
        .toList();
  }

  /** The choices that capture will make when it learns of these tables, by their OIDs. */
  public static Map<Long, ColumnChoice> foreseen(
      Selection selection, Boundary lake, List<TableDescription> described) {
    ColumnChoices choices = new ColumnChoices(selection, lake.rules(), lake.tables(), described);
    Map<Long, MirroredTable> known = new HashMap<>();
    lake.tables().stream()
        .filter(table -> table.droppedAt() == null)
        .forEach(table -> known.put(table.source().oid(), table));
    return described.stream()
        .filter(table -> !table.isPartition())
        .collect(
            toMap(
                TableDescription::oid,
                table -> choices.choose(ColumnNames.of(table), known.get(table.oid())),
                (first, again) -> again));
  }

  /** See {@link RuleMemory#matched}. */
  public Set<String> matched() {
    return matched;
  }

  /** Whether these would lend the same bans to any table as some other choices would. */
  boolean lendsAs(ColumnChoices other) {
    return lenders.equals(other.lenders);
  }

  public ColumnChoice choose(ColumnNames table, @Nullable MirroredTable known) {
    ColumnChoice before = known == null ? null : known.choice();
    Optional<ColumnRule> inherited =
        before == null ? Optional.empty() : selection.columns(before.schema(), before.table());
    ColumnRule rule =
        merge(
            inherited.orElse(ColumnRule.ALL),
            selection.columns(table.schema(), table.table()).orElse(ColumnRule.ALL));
    // A name that was spoilt by an edit must not let in the column that it stood for.
    if (before != null && !LeftOutNames.misspelt(selection, matched, table).isEmpty()) {
      rule = merge(before.rule(), rule);
    }
    Map<Integer, String> leftOut = byOwnRule(rule, table, known);
    List<Hidden> hidden = new ArrayList<>();
    for (Map.Entry<Integer, String> column : table.columns().entrySet()) {
      List<Ban> borrowed =
          leftOut.containsKey(column.getKey()) ? List.of() : borrowed(rule, table, column, before);
      if (!borrowed.isEmpty()) {
        leftOut.put(column.getKey(), column.getValue());
      }
      if (leftOut.containsKey(column.getKey())) {
        hidden.add(new Hidden(column.getKey(), column.getValue(), borrowed));
      }
    }
    ColumnChoice choice =
        before != null && inherited.isPresent()
            ? new ColumnChoice(before.schema(), before.table(), rule, leftOut, hidden, Map.of())
            : new ColumnChoice(table.schema(), table.table(), rule, leftOut, hidden, Map.of());
    Map<Integer, Mask> masks = new TreeMap<>();
    hidden.forEach(
        column -> mask(choice, table, column).ifPresent(mask -> masks.put(column.number(), mask)));
    // A dropped column's masked values stay in the past, for as long as the config has that mask.
    (before == null ? Map.<Integer, Mask>of() : before.masks())
        .forEach(
            (number, mask) -> {
              String name = leftOut.get(number);
              if (name != null && !table.columns().containsKey(number)) {
                mask(choice, table, new Hidden(number, name, List.of()))
                    .filter(mask::equals)
                    .ifPresent(same -> masks.put(number, same));
              }
            });
    return new ColumnChoice(choice.schema(), choice.table(), rule, leftOut, hidden, masks);
  }

  /** A column is let in under a mask only if every ban on it is that same mask. */
  private Optional<Mask> mask(ColumnChoice choice, ColumnNames table, Hidden column) {
    Set<Ban> bans = new LinkedHashSet<>(choice.bansOf(column));
    if (column.borrowed().isEmpty()) {
      bans.add(new Ban(table.schema(), table.table(), choice.bansOf(column).get(0).column()));
    }
    Set<Mask> masks = new HashSet<>();
    for (Ban ban : bans) {
      if (!selection.keeps(ban.schema(), ban.table(), ban.column())) {
        return Optional.empty();
      }
      selection.treatment(ban.schema(), ban.table()).mask(ban.column()).ifPresent(masks::add);
    }
    boolean leftOutByNewName =
        selection.columns(table.schema(), table.table()).stream()
                .flatMap(rule -> rule.leaveOut().stream())
                .anyMatch(column.name()::equalsIgnoreCase)
            && !selection.keeps(table.schema(), table.table(), column.name());
    return masks.size() == 1 && !leftOutByNewName ? masks.stream().findFirst() : Optional.empty();
  }

  /** For a table whose rows were those of another: a detached partition, or one that returns. */
  ColumnChoice inherit(TableDescription table, MirroredTable former) {
    ColumnChoice choice = rebind(former, table);
    return choose(
        ColumnNames.of(table),
        former.describedAs(
            former.name(), Descriptions.chosen(table, choice), choice, former.shape()));
  }

  /**
   * After a restore, attribute numbers may mean nothing. Any column of an unknown name could then
   * be a left-out one that was renamed, and is left out for as long as that one would be.
   */
  static ColumnChoice rebind(MirroredTable known, TableDescription table) {
    ColumnChoice before = known.choice();
    ColumnNames now = ColumnNames.of(table);
    Set<String> mirrored =
        known.source().columns().stream()
            .filter(column -> !before.masks().containsKey(column.number()))
            .map(ColumnDescription::name)
            .collect(toSet());
    boolean numbersHold = before.leftOut().isEmpty() || numbersHold(known, now);
    List<Hidden> missing = before.hidden().stream().filter(was -> !now.has(was.name())).toList();
    List<Ban> suspected =
        (missing.isEmpty() ? before.hidden() : missing)
            .stream().flatMap(was -> before.bansOf(was).stream()).distinct().toList();
    Map<Integer, String> leftOut = new TreeMap<>();
    List<Hidden> hidden = new ArrayList<>();
    Map<Integer, Mask> masks = new TreeMap<>();
    for (ColumnDescription column : table.columns()) {
      int number = column.number();
      String name = column.name();
      if (mirrored.contains(name)) {
        continue;
      }
      Optional<Hidden> same =
          before.hidden().stream()
              .filter(was -> numbersHold ? was.number() == number : was.name().equals(name))
              .findFirst();
      if (same.isPresent()) {
        leftOut.put(number, before.leftOut().getOrDefault(same.get().number(), name));
        hidden.add(new Hidden(number, name, same.get().borrowed()));
        Optional.ofNullable(before.masks().get(same.get().number()))
            .ifPresent(mask -> masks.put(number, mask));
      } else if (!before.rule().keeps(name)) {
        leftOut.put(number, name);
        hidden.add(new Hidden(number, name, List.of()));
      } else if (!numbersHold && !suspected.isEmpty()) {
        LOG.warn(
            "{}.{} is left out, as it may be {} under a new name; to let it in, correct that name in the rule, or list this one in keep-columns",
            table.qualifiedName(),
            name,
            suspected.get(0).column());
        leftOut.put(number, name);
        hidden.add(new Hidden(number, name, suspected));
      }
    }
    return new ColumnChoice(before.schema(), before.table(), before.rule(), leftOut, hidden, masks);
  }

  /** A mirrored column that is renamed stays in, unless it takes a name that is left out. */
  private static Map<Integer, String> byOwnRule(
      ColumnRule rule, ColumnNames table, @Nullable MirroredTable known) {
    Map<Integer, String> leftOut = new TreeMap<>();
    Set<Integer> mirrored = Set.of();
    if (known != null) {
      ColumnChoice before = known.choice();
      leftOut.putAll(before.leftOut());
      before.hidden().stream()
          .filter(column -> !column.borrowed().isEmpty())
          .forEach(column -> leftOut.remove(column.number()));
      if (rule.equals(before.rule())) {
        mirrored =
            known.source().columns().stream().map(ColumnDescription::number).collect(toSet());
      } else {
        leftOut.values().removeIf(rule::keeps);
      }
    }
    ColumnRule bans = new ColumnRule(List.of(), rule.leaveOut());
    for (Map.Entry<Integer, String> column : table.columns().entrySet()) {
      if (!(mirrored.contains(column.getKey()) ? bans : rule).keeps(column.getValue())) {
        leftOut.putIfAbsent(column.getKey(), column.getValue());
      }
    }
    return leftOut;
  }

  private List<Ban> borrowed(
      ColumnRule rule,
      ColumnNames table,
      Map.Entry<Integer, String> column,
      @Nullable ColumnChoice before) {
    Set<Ban> bans = new LinkedHashSet<>();
    if (before != null) {
      before.hidden().stream()
          .filter(was -> was.number() == column.getKey())
          .forEach(was -> bans.addAll(was.borrowed()));
    }
    for (Lender lender : lenders) {
      for (Hidden hidden : lender.choice().hidden()) {
        if (hidden.name().equalsIgnoreCase(column.getValue())
            && lender.names().oid() != table.oid()
            && lender.names().columns().values().stream().allMatch(table::has)) {
          bans.addAll(lender.choice().bansOf(hidden));
        }
      }
    }
    if (bans.isEmpty() || selection.admits(table.schema(), table.table(), column.getValue())) {
      return List.of();
    }
    return bans.stream().filter(ban -> !rule.keeps(ban.column()) || isInForce(ban)).toList();
  }

  private boolean isInForce(Ban ban) {
    return !selection.columns(ban.schema(), ban.table()).orElse(ColumnRule.ALL).keeps(ban.column());
  }

  /** Whether the table begins with the known columns, each under its number. */
  private static boolean numbersHold(MirroredTable known, ColumnNames table) {
    NavigableMap<Integer, String> now = new TreeMap<>(table.columns());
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
