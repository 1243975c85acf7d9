package dev.lockstep.core.evolution;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import dev.lockstep.core.selection.Scope;
import dev.lockstep.core.source.CatalogChange;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.ColumnChoice;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.TableRules;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the source's catalog, and the config, in the registry. On any doubt it asks for a copy.
 */
public final class CatalogFollower {
  private static final Logger LOG = LoggerFactory.getLogger(CatalogFollower.class);

  private final Scope scope;
  private final Registry registry;
  private final int serverVersion;
  private final Naming naming;
  private final PendingNames names;
  private final Pauses pauses;
  private final Alterations alterations;
  private final Unmirrored unmirrored;

  private ColumnChoices choices;

  public CatalogFollower(Scope scope, Registry registry, int serverVersion) {
    this.scope = scope;
    this.registry = registry;
    this.serverVersion = serverVersion;
    this.naming = new Naming(scope, registry.limits());
    this.names = new PendingNames(naming, registry, serverVersion);
    this.pauses = new Pauses(scope, registry);
    this.alterations = new Alterations(scope.selection(), registry, pauses, names, serverVersion);
    this.unmirrored = new Unmirrored(scope, registry.rules());
    this.choices =
        new ColumnChoices(scope.selection(), registry.rules(), registry.all(), List.of());
  }

  /**
   * @param observed whether this was seen in the catalog afterwards, and not reported by a trigger
   */
  public void follow(CatalogChange change, boolean observed, Instant time) {
    // A table's own drop explains that of its partitions, so it goes first.
    for (long oid : change.dropped()) {
      MirroredTable table = registry.owner(oid);
      if (table != null && table.source().oid() == oid) {
        pauses.pause(table.id(), "it was dropped");
        registry.drop(table.id(), time);
      }
    }
    for (long oid : change.dropped()) {
      MirroredTable table = followed(oid);
      if (table != null
          && (table.rules().keepsPartitions()
              || !pauses.pauseUnlessAccepted(table.id(), observed, "a partition was dropped"))) {
        registry.reloads().removeLeaf(table.id(), oid);
      }
    }
    unmirrored.forget(change.dropped());
    unmirrored.follow(change.described());
    ColumnChoices earlier = choices;
    reconsider(change.described());
    Map<Long, MirroredTable> formerOwners = new HashMap<>();
    for (TableDescription relation : change.described()) {
      Optional.ofNullable(registry.owner(relation.oid()))
          .ifPresent(owner -> formerOwners.put(relation.root(), owner));
    }
    change.described().forEach(relation -> followAttachOrDetach(relation, observed, time));
    change.described().stream()
        .filter(relation -> !relation.isPartition())
        .forEach(table -> describe(table, formerOwners.get(table.oid()), observed, time));
    if (!choices.lendsAs(earlier)) {
      registry.all().stream().filter(MirroredTable::isFollowed).forEach(this::chooseAgain);
    }
    change.described().stream().filter(TableDescription::isPartition).forEach(this::attach);
    change.rewritten().forEach(oid -> doubt(oid, "it was rewritten"));
    change.doubted().forEach(oid -> doubt(oid, "a schema change could not be described"));
    if (change.doubtsAll()) {
      registry
          .all()
          .forEach(table -> doubt(table.source().oid(), "a schema change could not be described"));
    }
    storeRules();
    names.reloadFeedsTakenOver(names.assign(time));
  }

  public void truncate(MirroredTable table, Set<Long> leaves) {
    if (!pauses.pause(table.id(), "it was truncated")) {
      registry.reloads().discard(table.id(), leaves);
    }
  }

  /** Applies today's config to the tables that are known. A survey finds those that it adds. */
  public void reconfigure(Instant time) {
    for (MirroredTable table : registry.all()) {
      if (table.isFollowed() && Descriptions.isSelected(scope, table.source())) {
        chooseAgain(table);
      } else if (table.isFollowed()) {
        leave(table, time);
      } else if (table.pause() != null && !Descriptions.isSelected(scope, table.source())) {
        registry.deselect(table.id(), time);
      } else if (table.isGone()) {
        hideMore(table);
      }
    }
    registry.all().stream()
        .filter(table -> table.isFollowed() && !naming.fits(table))
        .forEach(table -> names.request(table.id()));
    storeRules();
    names.assign(time);
  }

  /** The stored values of {@code money} are text, which another locale would not print. */
  public void printMoneyIn(String locale) {
    if (!locale.equals(registry.basis().moneyLocale())) {
      registry.setBasis(registry.basis().withMoneyLocale(locale));
      registry.all().stream()
          .filter(table -> table.isFollowed() && Descriptions.holdsMoney(table.source()))
          .forEach(
              table -> registry.reloads().copyWhole(table.id(), "the locale of money changed"));
    }
  }

  /**
   * @param comments by a table's OID
   */
  public void comment(Map<Long, Map<Integer, String>> comments) {
    comments.forEach(
        (oid, texts) -> {
          MirroredTable table = registry.owner(oid);
          if (table != null && table.source().oid() == oid) {
            registry.put(table.withComments(texts));
          }
        });
  }

  public void purge(Set<Integer> ids) {
    ids.stream().filter(id -> registry.find(id).isPresent()).forEach(registry::purge);
  }

  public void resync(Set<Integer> ids) {
    for (int id : ids) {
      if (registry.find(id).filter(table -> !table.isGone()).isEmpty()) {
        continue;
      }
      registry.reloads().resync(id);
      MirroredTable table = registry.get(id);
      if (table.isGone()) {
        // A table that was created in its place got a numbered name, as this one's was taken.
        registry.all().stream()
            .filter(
                other -> other.isFollowed() && naming.plain(other.source()).equals(table.name()))
            .forEach(successor -> names.request(successor.id()));
      }
    }
    names.assign(Instant.now());
  }

  /** Finds each table by its name in a source whose OIDs and positions are not those we knew. */
  public void rebind(List<TableDescription> catalog, Instant time) {
    Map<Long, List<TableDescription>> families =
        catalog.stream().collect(groupingBy(TableDescription::root));
    Map<List<String>, TableDescription> roots =
        catalog.stream()
            .filter(table -> !table.isPartition())
            .collect(toMap(table -> List.of(table.schema(), table.name()), table -> table));
    for (MirroredTable table : registry.all()) {
      TableDescription now = roots.get(List.of(table.source().schema(), table.source().name()));
      if (table.droppedAt() != null) {
        forgetOid(table.id());
        continue;
      } else if (now == null
          || now.partitioned() != table.source().partitioned()
          || !Descriptions.isSelected(scope, now)) {
        pauses.pause(table.id(), "it is not in the restored source");
        registry.drop(table.id(), time);
        forgetOid(table.id());
        continue;
      }
      ColumnChoice choice = ColumnChoices.rebind(table, now);
      TableRules rules = RuleChoices.renumbered(table.rules(), table.source(), now);
      TableDescription chosen = Descriptions.chosen(now, choice);
      Evolution evolution =
          Evolution.byName(
              table.shape(),
              table.source(),
              chosen,
              RuleChoices.types(chosen, choice, rules),
              serverVersion);
      alterations.store(table, now, choice, rules, evolution.shape());
      registry
          .reloads()
          .rebind(
              table.id(),
              Descriptions.leaves(requireNonNull(families.get(now.oid()))),
              now.oid() == table.source().oid());
    }
    unmirrored.rebind(catalog);
    storeRules();
  }

  /** Its OID may now be given to any table, which must not be taken for it. */
  private void forgetOid(int id) {
    MirroredTable table = registry.get(id);
    registry.put(
        table.describedAs(
            table.name(), table.source().withoutOid(), table.choice(), table.shape()));
  }

  private void reconsider(List<TableDescription> described) {
    choices =
        new ColumnChoices(
            scope.selection(), unmirrored.memory(choices.matched()), registry.all(), described);
  }

  private void storeRules() {
    registry.setRules(unmirrored.memory(choices.matched()));
  }

  /** Handles a partition that was detached, and a table that became one. */
  private void followAttachOrDetach(TableDescription relation, boolean observed, Instant time) {
    MirroredTable table = registry.owner(relation.oid());
    if (table != null && table.source().oid() == relation.oid() && relation.isPartition()) {
      registry.drop(table.id(), time);
    } else if (table != null
        && table.source().oid() != relation.oid()
        && (table.source().oid() != relation.root() || !relation.logged())) {
      if (!table.rules().keepsPartitions()) {
        pauses.pauseUnlessAccepted(table.id(), observed, "a partition left it");
      }
      registry.reloads().removeLeaf(table.id(), relation.oid());
    }
  }

  private void describe(
      TableDescription now, @Nullable MirroredTable formerOwner, boolean observed, Instant time) {
    MirroredTable table = registry.owner(now.oid());
    boolean selected = Descriptions.isSelected(scope, now);
    if (table == null || table.source().oid() != now.oid()) {
      // A trigger's report does not say whether a keyless table has FULL identity. Where that is
      // not ours to set, the table waits for a survey, which looks it up.
      if (selected
          && !unmirrored.staysExcluded(now)
          && (observed || formerOwner != null || !Descriptions.reliesOnFullIdentity(scope, now))) {
        create(now, formerOwner);
      }
    } else if (table.isFollowed() && !selected) {
      if (now.obstacle() != null) {
        LOG.warn(
            "{} leaves the mirror, as its rows cannot all be streamed; `lockstep check` says why",
            now.qualifiedName());
      }
      leave(table, time);
    } else if (table.isFollowed()) {
      alterations.alter(table, now, choices.choose(ColumnNames.of(now), table), observed);
    }
  }

  private void create(TableDescription now, @Nullable MirroredTable formerOwner) {
    Optional<MirroredTable> former =
        Optional.ofNullable(formerOwner).or(() -> registry.lastDropped(now.oid()));
    ColumnChoice choice =
        former
            .map(table -> choices.inherit(now, table))
            .orElseGet(() -> choices.choose(ColumnNames.of(now), null));
    TableRules rules =
        RuleChoices.choose(
            scope.selection(),
            now,
            former
                .map(table -> RuleChoices.renumbered(table.rules(), table.source(), now))
                .orElse(TableRules.NONE));
    // Its copy will bring every value, so the shape needs no initial ones.
    names.request(
        registry.add(
            naming.plain(now), Descriptions.stored(now, choice), choice, rules, serverVersion));
  }

  private void leave(MirroredTable table, Instant time) {
    unmirrored.left(table);
    registry.deselect(table.id(), time);
  }

  private void chooseAgain(MirroredTable table) {
    alterations.alter(table, table.source(), choices.choose(ColumnNames.of(table), table), false);
  }

  /** A table that is gone can still be read as of an earlier time. */
  private void hideMore(MirroredTable table) {
    ColumnChoice choice = choices.choose(ColumnNames.of(table), table);
    if (table.columns().stream()
        .anyMatch(column -> table.choice().allows(column) && !choice.allows(column))) {
      alterations.store(table, table.source(), choice, table.rules(), table.shape());
    }
  }

  private void attach(TableDescription partition) {
    MirroredTable table = followed(partition.root());
    if (table != null
        && Descriptions.holdsRows(partition)
        && !table.leaves().contains(partition.oid())) {
      registry.reloads().addLeaf(table.id(), partition.oid());
    }
  }

  private void doubt(long oid, String reason) {
    MirroredTable table = followed(oid);
    if (table != null) {
      registry.reloads().doubt(table.id(), oid, reason);
    }
  }

  private @Nullable MirroredTable followed(long oid) {
    MirroredTable table = registry.owner(oid);
    return table != null && table.isFollowed() ? table : null;
  }
}
