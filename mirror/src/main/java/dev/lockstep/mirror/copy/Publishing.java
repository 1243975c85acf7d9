package dev.lockstep.mirror.copy;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.evolution.ColumnNames;
import dev.lockstep.core.evolution.LeftOutNames;
import dev.lockstep.core.selection.Selection;
import dev.lockstep.core.source.Listing;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.ddl.Identity;
import dev.lockstep.ddl.SourceCatalog;
import dev.lockstep.ddl.SourceObjects;
import dev.lockstep.ddl.Sql;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.postgres.sql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Puts a table's leaves on the publication, unless that would leak its rows or hurt its users. */
final class Publishing {
  private static final String WRITERS =
      """
      SELECT x.transactionid::text, coalesce('process ' || x.pid, 'a prepared transaction')
      FROM pg_locks r JOIN pg_locks x USING (virtualtransaction)
      WHERE r.relation = ANY (?::oid[]) AND r.granted AND r.mode NOT IN ('AccessShareLock', 'RowShareLock', 'ShareUpdateExclusiveLock')
        AND r.database = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND x.locktype = 'transactionid' AND x.mode = 'ExclusiveLock' AND x.granted""";

  private final MirrorConfig config;
  private final Connection source;
  private final SourceCatalog catalog;
  private final SourceObjects objects;

  Publishing(MirrorConfig config, Connection source) {
    this.config = config;
    this.source = source;
    this.catalog = new SourceCatalog(source);
    this.objects = new SourceObjects(source, config.name());
  }

  /** Returns false if a lock was busy. */
  boolean publish(Boundary known, MirroredTable table, Set<Long> leaves) throws SQLException {
    refuseMisspeltRule(known, table);
    Map<Long, Identity> identities = new HashMap<>();
    for (long leaf : leaves) {
      catalog.identity(leaf).ifPresent(identity -> identities.put(leaf, identity));
    }
    refuseUnreadable(identities);
    if (!objects.isPublicationWhole()) {
      refresh();
    }
    String where = table.rules().where();
    Map<Long, Listing.Entry> listed = catalog.listing(config.name(), leaves).tables();
    List<Integer> key = table.shape().version(table.shape().current()).key();
    for (Map.Entry<Long, Identity> leaf : identities.entrySet()) {
      Identity identity = leaf.getValue();
      boolean isFull = identity.setting() == 'f';
      // A row that an update moves into a filter would otherwise lack its unchanged values.
      boolean needsFull =
          where != null || key.isEmpty() || (!isFull && !identity.key().containsAll(key));
      if (needsFull && !isFull && !config.source().manageIdentity()) {
        throw LockstepException.refused(
            where == null
                ? "its replica identity does not tell its rows apart"
                : "where needs FULL identity",
            "set REPLICA IDENTITY FULL on it, or set source.replica-identity to manage");
      }
      String filter =
          Optional.ofNullable(listed.get(leaf.getKey())).map(Listing.Entry::filter).orElse(null);
      boolean published =
          Objects.equals(filter, where)
              ? objects.publish(leaf.getKey(), needsFull)
              : objects.publishFiltered(leaf.getKey(), needsFull, where);
      if (!published) {
        return false;
      }
    }
    return true;
  }

  /** The stamp of each leaf in the publication, which is 0 for one that is not wholly on it. */
  Map<Long, Long> stamps(Set<Long> leaves) throws SQLException {
    Map<Long, Long> stamps = new HashMap<>();
    leaves.forEach(leaf -> stamps.put(leaf, 0L));
    catalog
        .listing(config.name(), leaves)
        .tables()
        .forEach((leaf, entry) -> stamps.put(leaf, entry.stamp()));
    return stamps;
  }

  /** The open transactions that have written to some leaves, each with the words that name it. */
  Map<String, String> writers(Set<Long> leaves) throws SQLException {
    Map<String, String> writers = new HashMap<>();
    Queries.list(source, row -> Map.entry(row.getString(1), row.getString(2)), WRITERS, leaves)
        .forEach(writer -> writers.put(writer.getKey(), writer.getValue()));
    return writers;
  }

  /** Whether the publication is the one that capture is reading. If not, capture starts over. */
  boolean isKnown(Boundary known) throws SQLException {
    return catalog.listing(config.name(), Set.of()).publication() == known.basis().publication();
  }

  /** See {@link SourceObjects#refresh}. */
  void refresh() throws SQLException {
    objects.refresh(config.triggerOptions());
    if (objects.inspect().version() < SourceObjects.VERSION && !objects.isPublicationWhole()) {
      throw LockstepException.refused(
          "the publication " + config.slotName() + " was edited, and this role cannot mend it",
          SourceObjects.SETUP_HINT);
    }
  }

  private void refuseMisspeltRule(Boundary known, MirroredTable table) {
    ColumnNames names = ColumnNames.of(table);
    List<Selection.LeftOut> misspelt =
        LeftOutNames.misspelt(config.selection(), known.rules().matched(), names);
    if (!misspelt.isEmpty()) {
      throw LockstepException.refused(
          (misspelt.get(0).masked() ? "its rule masks " : "its rule leaves out ")
              + misspelt.get(0).column()
              + ", which is no column of it",
          LeftOutNames.cure(misspelt.get(0), names));
    }
  }

  /** The stream would bring their rows whatever the role's rights, so they come off the list. */
  private void refuseUnreadable(Map<Long, Identity> identities) throws SQLException {
    boolean denied = false;
    boolean filtered = false;
    for (Map.Entry<Long, Identity> leaf : identities.entrySet()) {
      if (!leaf.getValue().readable() || leaf.getValue().rowSecurity()) {
        objects.unpublish(leaf.getKey());
        denied |= !leaf.getValue().readable();
        filtered |= leaf.getValue().rowSecurity();
      }
    }
    String role = Sql.identifier(config.source().user());
    if (denied) {
      throw LockstepException.refused(
          "it cannot be read: permission denied",
          "give the role " + role + " SELECT on it and USAGE on its schema");
    } else if (filtered) {
      throw LockstepException.refused(
          "it cannot be read: row security would hide rows", "ALTER ROLE " + role + " BYPASSRLS");
    }
  }
}
