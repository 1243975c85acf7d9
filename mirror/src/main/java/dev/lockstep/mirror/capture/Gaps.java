package dev.lockstep.mirror.capture;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.evolution.Descriptions;
import dev.lockstep.core.evolution.Registry;
import dev.lockstep.core.source.Listing;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.StreamBasis;
import dev.lockstep.postgres.slot.LostSlotException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Finds the changes that the stream lacks, and those that it should not have brought.
 *
 * <p>The stream says nothing when the publication is edited or a right is revoked, and no trigger
 * can be relied on to. But such an edit leaves a new stamp in the catalog even if it is undone. So
 * before a batch ends, each leaf's stamp is compared with the one at its copy, and no batch with a
 * gap is ever shown.
 */
final class Gaps {
  private static final String UNREADABLE = "this role may no longer read it";

  private final Registry registry;
  private final SourceProbe source;
  private final String publication;
  private SourceProbe.Look latest = new SourceProbe.Look(0, new Listing(0, 0, Map.of()));
  private Set<Long> lookedAt = Set.of();

  Gaps(Registry registry, SourceProbe source, String publication) {
    this.registry = registry;
    this.source = source;
    this.publication = publication;
  }

  /**
   * Whether a leaf's rows may be written. One look serves all that was committed before it, so a
   * backlog needs few.
   *
   * @param commit the LSN of the last transaction among them
   */
  boolean admits(int table, long leaf, long commit) {
    lookPast(commit, leaf);
    Listing.Entry entry = latest.listing().tables().get(leaf);
    if (entry != null && !entry.readable()) {
      registry.reloads().doubt(table, leaf, UNREADABLE);
      return false;
    }
    String where = registry.get(table).rules().where();
    if (entry != null && where != null && !where.equals(entry.filter())) {
      registry.reloads().doubt(table, leaf, "the publication has lost its row filter");
      return false;
    }
    return true;
  }

  /**
   * Whether a row was committed before its table's filter was in the publication. The copy that
   * follows the filter has no need of it.
   */
  boolean precedesFilter(MirroredTable table, long leaf, long commit) {
    String where = table.rules().where();
    if (where == null || !awaitsCopy(table, leaf)) {
      return false;
    }
    if (filteredAfter(leaf, where).isEmpty()) {
      lookPast(commit, leaf);
    }
    return commit < filteredAfter(leaf, where).orElse(Long.MAX_VALUE);
  }

  private Optional<Long> filteredAfter(long leaf, String where) {
    return Optional.ofNullable(latest.listing().tables().get(leaf))
        .filter(entry -> where.equals(entry.filter()))
        .map(Listing.Entry::filteredAfter);
  }

  /**
   * Asks for a copy of whatever may lack changes.
   *
   * @param last where the batch began
   * @throws LostSlotException if the publication is not the one that the slot has been reading
   */
  void check(Boundary last) {
    Listing listing = look();
    StreamBasis basis = registry.basis();
    if (!basis.isOf(listing.publication())) {
      throw LostSlotException.ofPublication(publication);
    }
    Map<Long, Long> stamps = new HashMap<>();
    for (MirroredTable table : followed()) {
      for (long leaf : table.leaves()) {
        // A leaf that is gone from the catalog has its drop on the way.
        Listing.Entry entry = listing.tables().get(leaf);
        if (entry != null && !awaitsCopy(table, leaf)) {
          check(table, leaf, entry, basis.stamps().getOrDefault(leaf, entry.stamp()));
          stamps.put(leaf, entry.stamp());
        }
      }
    }
    boolean silenced = listing.reporting() == 0 && source.expectsReports();
    if (silenced || (basis.publication() != 0 && basis.reporting() != listing.reporting())) {
      doubtRedefined(last);
    }
    registry.setBasis(
        new StreamBasis(listing.publication(), listing.reporting(), stamps, basis.moneyLocale()));
  }

  private void check(MirroredTable table, long leaf, Listing.Entry entry, long stampAtCopy) {
    if (!entry.readable()) {
      registry.reloads().doubt(table.id(), leaf, UNREADABLE);
    } else if (entry.stamp() == 0 || entry.stamp() != stampAtCopy) {
      registry.reloads().doubt(table.id(), leaf, "the publication did not send all its changes");
    } else if (entry.detaching() && !isOwnRoot(table, leaf)) {
      registry.reloads().doubt(table.id(), leaf, "a partition is being detached");
    }
  }

  /** A partition that is half detached is mirrored as a table of its own. */
  private boolean isOwnRoot(MirroredTable table, long leaf) {
    return table.source().oid() == leaf
        || source.describeAll().stream()
            .anyMatch(now -> now.oid() == leaf && now.root() == table.source().oid());
  }

  /** DDL may have gone unreported, so a table whose description has changed is copied again. */
  private void doubtRedefined(Boundary last) {
    Map<Long, TableDescription> catalog =
        source.describeAll().stream().collect(toMap(TableDescription::oid, table -> table));
    for (MirroredTable table : followed()) {
      TableDescription now = catalog.get(table.source().oid());
      if (now != null && !Descriptions.agreeOnRows(last.table(table.id()).orElse(table), now)) {
        registry
            .reloads()
            .doubt(table.id(), now.oid(), "it changed while no trigger could report that");
      }
    }
  }

  private void lookPast(long commit, long leaf) {
    if (commit >= latest.position() || !lookedAt.contains(leaf)) {
      look();
    }
  }

  private Listing look() {
    lookedAt = followed().stream().flatMap(table -> table.leaves().stream()).collect(toSet());
    latest = source.look(lookedAt);
    return latest.listing();
  }

  private List<MirroredTable> followed() {
    return registry.all().stream().filter(MirroredTable::isFollowed).toList();
  }

  private static boolean awaitsCopy(MirroredTable table, long leaf) {
    return table.awaited() != null && table.awaited().covers(leaf);
  }
}
