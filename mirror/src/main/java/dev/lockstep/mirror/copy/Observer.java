package dev.lockstep.mirror.copy;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.evolution.ColumnChoices;
import dev.lockstep.core.selection.Selection;
import dev.lockstep.core.source.CatalogChange;
import dev.lockstep.core.source.Obstacle;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.Note;
import dev.lockstep.ddl.SourceCatalog;
import dev.lockstep.mirror.note.Notes;
import dev.lockstep.postgres.sql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Tells capture what the catalog says now. The note commits while the tables are locked against
 * DDL, so that it cannot arrive after the report of a later change and undo that.
 */
final class Observer {
  /** Past this many, one look at the whole catalog is quicker than one at each table. */
  private static final int FEW = 8;

  /** A transaction is streamed a moment before it is visible, and holds its locks until then. */
  private static final String UNLOCKED =
      "SELECT o FROM unnest(?) o WHERE NOT EXISTS (SELECT FROM pg_locks WHERE relation = o::oid AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))";

  private static final String ABSENT =
      "SELECT o FROM unnest(?) o WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = o::oid)";

  private final Connection source;
  private final SourceCatalog catalog;
  private final Notes notes;
  private final Selection selection;
  private final Boundary known;

  Observer(Connection source, Notes notes, Selection selection, Boundary known) {
    this.source = source;
    this.catalog = new SourceCatalog(source);
    this.notes = notes;
    this.selection = selection;
    this.known = known;
  }

  /**
   * Returns whether the note says all that it should: a table that is busy with DDL is left out.
   *
   * @param roots tables as they were a moment ago
   * @param missing OIDs that were not in the catalog then
   */
  boolean report(List<TableDescription> roots, Set<Long> missing) throws SQLException {
    Set<Long> dropped = Set.copyOf(oids(ABSENT, oids(UNLOCKED, missing)));
    source.setAutoCommit(false);
    Map<Long, String> locked = new LinkedHashMap<>();
    for (TableDescription root : roots) {
      if (lock(root)) {
        locked.put(root.oid(), Queries.name(root));
      }
    }
    List<TableDescription> now = describe(locked.keySet());
    Set<Long> held =
        now.stream()
            .filter(
                table ->
                    !table.isPartition() && Queries.name(table).equals(locked.get(table.oid())))
            .map(TableDescription::oid)
            .collect(toSet());
    List<TableDescription> described =
        ColumnChoices.withoutHiddenValues(
            selection, known, now.stream().filter(table -> held.contains(table.root())).toList());
    if (!described.isEmpty() || !dropped.isEmpty()) {
      notes.post(
          source,
          new Note.Observed(
              known.history().number(),
              new CatalogChange(described, dropped, Set.of(), Set.of(), false)));
    }
    source.commit();
    source.setAutoCommit(true);
    return held.size() == roots.size() && dropped.size() == missing.size();
  }

  private List<TableDescription> describe(Set<Long> roots) throws SQLException {
    if (roots.size() > FEW) {
      return catalog.describeAll();
    }
    List<TableDescription> described = new ArrayList<>();
    for (long root : roots) {
      described.addAll(catalog.describeFamily(root));
    }
    return described;
  }

  /** A table that this role may not read counts as locked: its copy will fail, and say why. */
  private boolean lock(TableDescription table) throws SQLException {
    if (table.obstacle() == Obstacle.NAME) {
      return true;
    }
    try {
      Queries.execute(
          source,
          "SAVEPOINT look; LOCK ONLY "
              + Queries.name(table)
              + " IN ACCESS SHARE MODE NOWAIT; RELEASE look");
      return true;
    } catch (SQLException e) {
      if (!Queries.is(e, "55P03", "42", "3F000")) {
        throw e;
      }
      Queries.execute(source, "ROLLBACK TO look; RELEASE look");
      return Queries.is(e, "42501");
    }
  }

  private List<Long> oids(String sql, Collection<Long> among) throws SQLException {
    return among.isEmpty() ? List.of() : Queries.list(source, row -> row.getLong(1), sql, among);
  }
}
