package dev.lockstep.core.evolution;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.selection.Selection;
import dev.lockstep.core.source.ColumnDescription;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.ColumnChoice;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.state.StreamBasis;
import dev.lockstep.core.state.TableRules;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** Follows a change to one table's columns: as metadata where it can, and else by a new copy. */
final class Alterations {
  private final Selection selection;
  private final Registry registry;
  private final Pauses pauses;
  private final PendingNames names;
  private final int serverVersion;

  Alterations(
      Selection selection,
      Registry registry,
      Pauses pauses,
      PendingNames names,
      int serverVersion) {
    this.selection = selection;
    this.registry = registry;
    this.pauses = pauses;
    this.names = names;
    this.serverVersion = serverVersion;
  }

  /** Brings a followed table to a new description, or pauses it. */
  void alter(MirroredTable table, TableDescription now, ColumnChoice choice, boolean observed) {
    Set<Integer> numbers = now.columns().stream().map(ColumnDescription::number).collect(toSet());
    boolean losesColumn =
        table.columns().stream().anyMatch(column -> !numbers.contains(column.number()));
    if (losesColumn && pauses.pauseUnlessAccepted(table.id(), observed, "a column was dropped")) {
      return;
    }
    List<ColumnDescription> defaulted =
        Descriptions.newWithDefault(table, now, choice, serverVersion);
    boolean defaultsFit =
        defaulted.stream()
            .allMatch(
                column -> printsAsInCopy(column) && !choice.masks().containsKey(column.number()));
    TableDescription chosen =
        defaultsFit ? Descriptions.chosen(now, choice) : Descriptions.stored(now, choice);
    TableRules rules = RuleChoices.choose(selection, now, table.rules());
    Evolution evolution =
        Evolution.of(
            table.shape(),
            table.source(),
            chosen,
            RuleChoices.types(chosen, choice, rules),
            serverVersion);
    store(table, now, choice, rules, evolution.shape());
    boolean masksAnew =
        table.shape().columns().stream()
            .filter(column -> choice.masks().containsKey(column.number()) && !choice.allows(column))
            .anyMatch(column -> column.until() == 0 || table.choice().omits(column.number()));
    if (masksAnew) {
      registry.reloads().copyWhole(table.id(), "a column's mask changed");
      registry.purge(table.id());
    } else if (!Objects.equals(rules.where(), table.rules().where())) {
      registry.reloads().copyWhole(table.id(), "its row filter changed");
    } else if (table.choice().hidden().stream()
        .anyMatch(
            column -> table.choice().omits(column.number()) && !choice.omits(column.number()))) {
      registry.reloads().copyWhole(table.id(), "a column joined the selection");
    } else if (evolution.needsCopy()) {
      registry.reloads().copyWhole(table.id(), "a column's values changed with its type");
    } else if (observed && wasRewrittenUnreported(table.source(), now)) {
      registry.reloads().copyWhole(table.id(), "it may have been rewritten");
    } else if (!defaultsFit) {
      registry
          .reloads()
          .copyWhole(table.id(), "a new column's default has to be read from the source");
    } else if (!defaulted.isEmpty()) {
      registry.reloads().addReloadRow(table.id());
    }
    if (!now.schema().equals(table.source().schema())
        || !now.name().equals(table.source().name())) {
      names.request(table.id());
    }
  }

  /**
   * A GRANT on a column and a VACUUM FULL together leave the traces of a rewrite. While the
   * triggers are in place they would have reported a real one, so a change of grants explains those
   * traces.
   */
  private boolean wasRewrittenUnreported(TableDescription then, TableDescription now) {
    boolean explained =
        then.columnGrants() != now.columnGrants() && registry.basis().reporting() != 0;
    return Descriptions.suggestsRewrite(then, now) && !explained;
  }

  /** The triggers always print {@code money} in the C locale, and a copy in the mirror's. */
  private boolean printsAsInCopy(ColumnDescription column) {
    return column.isMissingValueExact()
        && (!column.type().holds("money")
            || registry.basis().moneyLocale().equals(StreamBasis.NONE.moneyLocale()));
  }

  /** Stores a new description, in a new epoch if the shape has changed with it. */
  void store(
      MirroredTable table,
      TableDescription now,
      ColumnChoice choice,
      TableRules rules,
      Shape shape) {
    MirroredTable changed =
        table
            .describedAs(table.name(), Descriptions.stored(now, choice), choice, shape)
            .withRules(rules);
    if (!shape.equals(table.shape())) {
      registry.putInNewEpoch(changed);
    } else if (!changed.equals(table)) {
      registry.put(changed);
    }
  }
}
