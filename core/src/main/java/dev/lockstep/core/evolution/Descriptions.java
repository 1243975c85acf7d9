package dev.lockstep.core.evolution;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.selection.Scope;
import dev.lockstep.core.selection.Selection;
import dev.lockstep.core.source.ColumnDescription;
import dev.lockstep.core.source.Obstacle;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.ColumnChoice;
import dev.lockstep.core.state.MirroredTable;
import java.util.List;
import java.util.Set;

/** Compares the source's catalog with what a mirror has stored of it. */
public final class Descriptions {
  private Descriptions() {}

  /** Whether the config wants this table, which is no partition, in the lake. */
  public static boolean isSelected(Scope scope, TableDescription table) {
    Selection selection = scope.selection();
    if (table.obstacle() != null) {
      return table.obstacle() == Obstacle.FOREIGN_PARTITION
          && selection.includesByName(table.schema(), table.name());
    }
    return (table.logged() || table.partitioned()) && isWanted(selection, table);
  }

  /** Whether the config would have this table, if it can be mirrored. */
  public static boolean isWanted(Selection selection, TableDescription table) {
    return table.extensionMember()
        ? selection.includesByName(table.schema(), table.name())
        : selection.includes(table.schema(), table.name());
  }

  /** Whether a table can be mirrored only if someone has given it FULL identity. */
  public static boolean reliesOnFullIdentity(Scope scope, TableDescription table) {
    return !scope.manageIdentity() && table.key().isEmpty();
  }

  /** Whether a table is as this family, its root first, describes it. */
  public static boolean agree(MirroredTable table, List<TableDescription> family) {
    return !family.isEmpty()
        && stored(family.get(0), table.choice()).equals(table.source())
        && ColumnNames.of(family.get(0)).equals(ColumnNames.of(table))
        && leaves(family).equals(table.leaves());
  }

  /** Whether rows mean under this description what they do under the stored one. */
  public static boolean agreeOnRows(MirroredTable table, TableDescription root) {
    TableDescription now = stored(root, table.choice());
    TableDescription then = table.source();
    return now.oid() == then.oid()
        && now.columns().equals(then.columns())
        && now.key().equals(then.key())
        && !suggestsRewrite(then, now);
  }

  /**
   * TRUNCATE and VACUUM FULL give a table new storage, and most DDL touches its columns. Only a
   * rewrite of values must do both.
   */
  static boolean suggestsRewrite(TableDescription then, TableDescription now) {
    return then.columnStamp() != now.columnStamp() && then.filenode() != now.filenode();
  }

  /** The columns that a change adds to the lake with a value for the rows that are there. */
  static List<ColumnDescription> newWithDefault(
      MirroredTable table, TableDescription now, ColumnChoice choice, int serverVersion) {
    Set<Integer> known = ColumnNames.of(table).columns().keySet();
    return chosen(now, choice).columns().stream()
        .filter(column -> !known.contains(column.number()) && column.streams(serverVersion))
        .filter(column -> column.missingValue() != null)
        .toList();
  }

  static boolean holdsMoney(TableDescription table) {
    return table.columns().stream().anyMatch(column -> column.type().holds("money"));
  }

  static boolean holdsRows(TableDescription relation) {
    return relation.logged() && !relation.partitioned();
  }

  public static Set<Long> leaves(List<TableDescription> family) {
    return family.stream()
        .filter(Descriptions::holdsRows)
        .map(TableDescription::oid)
        .collect(toSet());
  }

  static TableDescription chosen(TableDescription table, ColumnChoice choice) {
    return table.withColumns(
        table.columns().stream().filter(column -> !choice.omits(column.number())).toList());
  }

  /** A missing value matters only when its column is added, and any rewrite erases it. */
  static TableDescription stored(TableDescription table, ColumnChoice choice) {
    return table.withColumns(
        chosen(table, choice).columns().stream()
            .map(
                column ->
                    new ColumnDescription(
                        column.number(),
                        column.name(),
                        column.typeOid(),
                        column.declaredType(),
                        column.type(),
                        column.notNull(),
                        column.generation(),
                        choice.masks().containsKey(column.number())
                            ? null
                            : column.defaultExpression(),
                        null))
            .toList());
  }
}
