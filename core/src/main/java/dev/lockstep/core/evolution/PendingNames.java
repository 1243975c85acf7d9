package dev.lockstep.core.evolution;

import static java.util.stream.Collectors.toCollection;

import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.state.MirroredTable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The tables that need a lake name. Names are assigned only at the end of a catalog change, so that
 * a table can take one that the same change has freed.
 */
final class PendingNames {
  private final Naming naming;
  private final Registry registry;
  private final int serverVersion;
  private final Set<Integer> pending = new TreeSet<>();
  private final Map<LakeName, Integer> formerOwners = new HashMap<>();

  PendingNames(Naming naming, Registry registry, int serverVersion) {
    this.serverVersion = serverVersion;
    this.naming = naming;
    this.registry = registry;
  }

  void request(int id) {
    pending.add(id);
  }

  /** Names each pending table, and returns the earlier names of those that got another, by id. */
  Map<Integer, LakeName> assign(Instant time) {
    if (pending.isEmpty()) {
      return Map.of();
    }
    List<MirroredTable> named =
        registry.all().stream()
            .filter(table -> !table.isGone() && !pending.contains(table.id()))
            .collect(toCollection(ArrayList::new));
    Map<Integer, LakeName> earlierNames = new TreeMap<>();
    for (int id : pending) {
      MirroredTable table = registry.get(id);
      LakeName name = naming.choose(table.source(), named);
      if (registry.isBoundToNamespace(id) && !name.namespace().equals(table.name().namespace())) {
        named.add(table.isFollowed() ? beginAnew(table, name, time) : table);
        continue;
      }
      if (!name.equals(table.name())) {
        registry.putInNewEpoch(
            table.describedAs(name, table.source(), table.choice(), table.shape()));
        earlierNames.put(id, table.name());
      }
      named.add(registry.get(id));
    }
    pending.clear();
    return earlierNames;
  }

  /**
   * The catalog cannot move its target, so that is kept as a dropped table's, and another is made.
   */
  private MirroredTable beginAnew(MirroredTable table, LakeName name, Instant time) {
    registry.deselect(table.id(), time);
    int id = registry.add(name, table.source(), table.choice(), table.rules(), serverVersion);
    registry.put(registry.get(id).withLeaves(table.leaves()));
    return registry.get(id);
  }

  /** A feed goes by its table's name, so its consumer must hear that another table has taken it. */
  void reloadFeedsTakenOver(Map<Integer, LakeName> earlierNames) {
    earlierNames.forEach(
        (id, earlier) -> {
          MirroredTable table = registry.get(id);
          if (table.isFollowed()) {
            formerOwners.put(earlier, id);
            boolean takenOver =
                formerOwners.getOrDefault(table.name(), id) != id.intValue()
                    || registry.all().stream()
                        .anyMatch(other -> other.isGone() && other.name().equals(table.name()));
            if (takenOver) {
              registry.reloads().addReloadRow(id);
            }
          }
        });
  }
}
