package dev.lockstep.core.evolution;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.state.ChangeKind;
import dev.lockstep.core.state.CopyRequest;
import dev.lockstep.core.state.CopyRequest.Kind;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Note;
import dev.lockstep.core.state.Past;
import dev.lockstep.core.state.Reset;
import dev.lockstep.core.state.TableState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What happens to a table's rows outside the stream of changes: it asks for a copy, gets one, or
 * loses rows to a truncate or with a partition.
 */
public final class Reloads {
  private static final int MANY_COPIES = 16;

  private final Registry registry;
  private final Registry.ControlRows controlRows;

  Reloads(Registry registry, Registry.ControlRows controlRows) {
    this.registry = registry;
    this.controlRows = controlRows;
  }

  /** Ends a pause, and asks for a copy if the source still has the table. */
  void resync(int id) {
    if (registry.get(id).pause() != null) {
      registry.step(id, TableState::resumed);
    }
    if (registry.get(id).isFollowed()) {
      await(id, CopyRequest.ofTable(registry.take(1), Kind.RESYNC, Kind.RESYNC.reason()));
    }
  }

  /** Asks for a copy of everything. One that is under way will be refused. */
  void copyWhole(int id, String reason) {
    CopyRequest old = registry.get(id).awaited();
    if (old != null && old.whole() && registry.get(id).isFollowed()) {
      // A first copy or a resync stays one, however often it has to begin again.
      await(id, old.renewed(registry.take(1), null));
    } else {
      await(id, CopyRequest.ofTable(registry.take(1), Kind.REPAIR, reason));
    }
  }

  /** Asks for a copy of a table or of one of its partitions, as the lake may lack changes to it. */
  public void doubt(int id, long oid, String reason) {
    MirroredTable table = registry.get(id);
    CopyRequest old = table.awaited();
    if (old != null
        && old.generation() > registry.sequenceAtBoundary()
        && old.kind() != Kind.RESYNC
        && old.covers(oid)) {
      return; // That request is in no committed batch yet, so no copy for it can have begun.
    }
    if (oid == table.source().oid() || (old != null && old.whole())) {
      copyWhole(id, reason);
    } else {
      Set<Long> leaves = with(old == null ? Set.of() : old.leaves(), oid);
      await(id, CopyRequest.ofPartitions(registry.take(1), leaves, Kind.REPAIR, reason));
    }
  }

  /**
   * The request keeps its generation, so a copy under way still counts for the other partitions.
   */
  void addLeaf(int id, long leaf) {
    MirroredTable table = registry.get(id);
    CopyRequest old = table.awaited();
    Past past = table.past().withKeptLeaves(without(table.past().keptLeaves(), Set.of(leaf)));
    registry.put(table.withLeaves(with(table.leaves(), leaf)).withPast(past));
    Set<Long> leaves = with(old == null ? Set.of() : old.leaves(), leaf);
    if (table.past().keptLeaves().contains(leaf) && (old == null || !old.whole())) {
      // It is not new: the lake has rows of it, which must stay if it leaves again before its copy.
      await(
          id,
          CopyRequest.ofPartitions(
              registry.take(1), leaves, Kind.REPAIR, "a kept partition has returned"));
    } else {
      await(id, old == null ? newPartitions(leaves) : old.withLeaves(leaves));
    }
  }

  void removeLeaf(int id, long leaf) {
    Past past = registry.get(id).past();
    if (registry.get(id).rules().keepsPartitions() && hasRowsOf(registry.get(id), leaf)) {
      registry.put(registry.get(id).withPast(past.withKeptLeaves(with(past.keptLeaves(), leaf))));
    } else {
      discard(id, Set.of(leaf));
    }
    MirroredTable table = registry.get(id);
    registry.put(table.withLeaves(without(table.leaves(), Set.of(leaf))));
    CopyRequest old = table.awaited();
    if (old == null || !old.covers(leaf)) {
      return;
    }
    Set<Long> rest = without(old.leaves(), Set.of(leaf));
    if (old.whole() || !rest.isEmpty()) {
      await(id, old.narrowed(registry.take(1), rest));
    } else {
      registry.step(id, TableState::copied);
    }
  }

  /**
   * Asks for a copy of a table whose changes were lost with the slot.
   *
   * @param sameOids false in a restored dump, where a partition that is gone cannot be told from a
   *     renumbered one
   */
  void rebind(int id, Set<Long> leaves, boolean sameOids) {
    MirroredTable table = registry.get(id);
    Set<Long> kept = new TreeSet<>(table.past().keptLeaves());
    if (sameOids && table.rules().keepsPartitions()) {
      table.leaves().stream().filter(leaf -> hasRowsOf(table, leaf)).forEach(kept::add);
    }
    List<Long> taken = kept.stream().filter(leaves::contains).toList();
    registry.put(
        table.withLeaves(leaves).withPast(table.past().withKeptLeaves(without(kept, leaves))));
    copyWhole(id, "the slot was lost");
    if (!sameOids && !taken.isEmpty() && table.pause() == null) {
      registry.pause(
          id,
          "the restored source has given the OIDs of kept partitions to others; save the rows whose _leaf is in "
              + taken
              + ", which `lockstep resync` will then replace",
          "the slot was lost");
    }
  }

  private static boolean hasRowsOf(MirroredTable table, long leaf) {
    CopyRequest request = table.awaited();
    return request == null
        || !request.covers(leaf)
        || request.kind() == Kind.RESYNC
        || request.kind() == Kind.REPAIR;
  }

  /** Discards the rows of some leaves. */
  void discard(int id, Set<Long> leaves) {
    MirroredTable table = registry.get(id);
    boolean whole = !table.source().partitioned();
    addControlRows(table, ChangeKind.TRUNCATE, whole, leaves);
    reset(table, whole, leaves, null);
  }

  /** Accepts a copy, unless the table has asked for another since. */
  public boolean install(Note.Copied copied) {
    MirroredTable table = awaiting(copied.table(), copied.generation());
    if (table == null) {
      return false;
    }
    CopyRequest request = requireNonNull(table.awaited());
    if (copied.copy().version() != table.shape().current()) {
      await(table.id(), CopyRequest.ofTable(registry.take(1), request.kind(), request.reason()));
      return false;
    }
    Set<Long> rest = without(request.whole() ? table.leaves() : request.leaves(), copied.leaves());
    TableState next =
        rest.isEmpty() ? table.state().copied() : table.state().awaiting(newPartitions(rest));
    if (request.kind() == Kind.NEW_PARTITION && rest.isEmpty() && copied.unwritten()) {
      table = table.withPast(table.past().withoutGapSince(request.generation()));
    }
    // A new partition without rows brings nothing that a feed's consumer lacks.
    Set<Long> unannounced = request.kind() == Kind.NEW_PARTITION ? copied.empty() : Set.of();
    addControlRows(table, ChangeKind.COPY, request.whole(), without(copied.leaves(), unannounced));
    reset(table.withState(next), request.whole(), copied.leaves(), copied.copy());
    Map<Long, Long> stamps = new HashMap<>(registry.basis().stamps());
    stamps.putAll(copied.stamps());
    registry.setBasis(registry.basis().withStamps(stamps));
    return true;
  }

  /** Whether this table and many others await their first copy, which no view is waiting for. */
  public boolean isOneOfManyFirstCopies(int id) {
    return registry.find(id).filter(Reloads::awaitsFirstCopy).isPresent()
        && registry.all().stream().filter(Reloads::awaitsFirstCopy).count() > MANY_COPIES;
  }

  private static boolean awaitsFirstCopy(MirroredTable table) {
    CopyRequest request = table.awaited();
    return table.isFollowed()
        && request != null
        && request.kind() == Kind.FIRST_COPY
        && request.failure() == null;
  }

  public void fail(Note.CopyFailed failed) {
    MirroredTable table = awaiting(failed.table(), failed.generation());
    if (table != null) {
      CopyRequest again =
          requireNonNull(table.awaited()).renewed(registry.take(1), failed.reason());
      registry.put(table.withState(table.state().awaiting(again)));
    }
  }

  public void recopy(Note.Recopy note) {
    registry
        .find(note.table())
        .filter(MirroredTable::isFollowed)
        .ifPresent(table -> copyWhole(table.id(), note.reason()));
  }

  /** Tells a feed's consumer to load the table afresh, although nothing is copied. */
  void addReloadRow(int id) {
    controlRows.add(registry.get(id), ChangeKind.RELOAD, 0, registry.take(1));
  }

  private void await(int id, CopyRequest request) {
    registry.step(id, state -> state.awaiting(request));
  }

  private CopyRequest newPartitions(Set<Long> leaves) {
    return CopyRequest.ofPartitions(
        registry.take(1), leaves, Kind.NEW_PARTITION, Kind.NEW_PARTITION.reason());
  }

  private @Nullable MirroredTable awaiting(int id, long generation) {
    return registry
        .find(id)
        .filter(
            table ->
                table.isFollowed()
                    && table.awaited() != null
                    && table.awaited().generation() == generation)
        .orElse(null);
  }

  private void addControlRows(MirroredTable table, byte kind, boolean whole, Set<Long> leaves) {
    for (long leaf : whole ? Set.of(0L) : new TreeSet<>(leaves)) {
      controlRows.add(table, kind, leaf, registry.take(1));
    }
  }

  private void reset(
      MirroredTable table, boolean whole, Set<Long> leaves, Reset.@Nullable Copy copy) {
    List<Reset> resets = new ArrayList<>(table.resets());
    Reset reset =
        new Reset(
            registry.take(1),
            whole,
            whole ? Set.of() : leaves,
            copy,
            whole ? table.past().keptLeaves() : Set.of());
    resets.removeIf(
        earlier ->
            earlier.copy() == null
                && (reset.coversAll()
                    || (!earlier.whole() && leaves.containsAll(earlier.leaves()))));
    resets.add(reset);
    registry.putInNewEpoch(table.withResets(resets));
  }

  private static Set<Long> with(Set<Long> set, long more) {
    return Stream.concat(set.stream(), Stream.of(more)).collect(toSet());
  }

  private static Set<Long> without(Set<Long> set, Set<Long> less) {
    return set.stream().filter(oid -> !less.contains(oid)).collect(toSet());
  }
}
