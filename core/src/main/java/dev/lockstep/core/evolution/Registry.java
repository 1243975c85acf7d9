package dev.lockstep.core.evolution;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.ChangeKind;
import dev.lockstep.core.state.ColumnChoice;
import dev.lockstep.core.state.CopyRequest;
import dev.lockstep.core.state.CopyRequest.Kind;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.NameLimits;
import dev.lockstep.core.state.Note;
import dev.lockstep.core.state.Reset;
import dev.lockstep.core.state.Round;
import dev.lockstep.core.state.RuleMemory;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.state.SourceCommit;
import dev.lockstep.core.state.SourceHistory;
import dev.lockstep.core.state.StreamBasis;
import dev.lockstep.core.state.TableState;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The mirror's tables at capture's place in the WAL, and the numbering of changes. Each method is
 * one thing that can happen to a table; {@link CatalogFollower} decides which did.
 */
public final class Registry {

  /** Takes the changelog rows that tell a feed's consumer of a truncate or a copy. */
  public interface ControlRows {
    /**
     * @param leaf 0 for all rows
     */
    void add(MirroredTable table, byte kind, long leaf, long sequence);
  }

  private final Map<Integer, MirroredTable> tables = new TreeMap<>();
  private final Map<Long, Integer> byOid = new HashMap<>();
  private final ControlRows controlRows;
  private final NameLimits limits;
  private int firstIdOfBatch;
  private long batch;
  private long sequence;
  private long sequenceAtBoundary;
  private int nextId;
  private int revision;
  private StreamBasis basis;
  private RuleMemory rules;

  public Registry(Boundary start, ControlRows controlRows) {
    this.controlRows = controlRows;
    batch = start.batch() + 1;
    sequence = start.sequence();
    sequenceAtBoundary = sequence;
    nextId = start.nextTableId();
    firstIdOfBatch = nextId;
    limits = start.limits();
    basis = start.basis();
    rules = start.rules();
    start.tables().forEach(this::put);
    revision = 0;
  }

  /** The batch that is being collected. */
  public long batch() {
    return batch;
  }

  /** Changes whenever any table does. */
  public int revision() {
    return revision;
  }

  /** Reserves sequence numbers for this many changes, and returns the first. */
  public long take(int count) {
    sequence += count;
    return sequence - count + 1;
  }

  public long sequence() {
    return sequence;
  }

  public Collection<MirroredTable> all() {
    return List.copyOf(tables.values());
  }

  /** The table that this relation is, or is a partition of. It may be paused. */
  public @Nullable MirroredTable owner(long oid) {
    Integer id = byOid.get(oid);
    return id == null ? null : tables.get(id);
  }

  public MirroredTable get(int id) {
    return requireNonNull(tables.get(id));
  }

  Optional<MirroredTable> find(int id) {
    return Optional.ofNullable(tables.get(id));
  }

  /** The table that this relation was when it last left the mirror, while that is kept. */
  Optional<MirroredTable> lastDropped(long oid) {
    return tables.values().stream()
        .filter(table -> table.droppedAt() != null && table.source().oid() == oid)
        .reduce((earlier, later) -> later);
  }

  public Boundary end(
      SourceHistory history, long position, @Nullable SourceCommit lastCommit, long ignored) {
    sequenceAtBoundary = sequence;
    firstIdOfBatch = nextId;
    return new Boundary(
        batch++,
        sequence,
        history,
        position,
        lastCommit,
        nextId,
        List.copyOf(tables.values()),
        ignored,
        basis,
        rules,
        limits);
  }

  NameLimits limits() {
    return limits;
  }

  /** Whether a table's name can no longer change its namespace, as its target may exist. */
  boolean isBoundToNamespace(int id) {
    return limits.fixedNamespaces() && id < firstIdOfBatch;
  }

  public StreamBasis basis() {
    return basis;
  }

  public void setBasis(StreamBasis other) {
    basis = other;
  }

  RuleMemory rules() {
    return rules;
  }

  void setRules(RuleMemory other) {
    if (!other.equals(rules)) {
      revision++;
    }
    rules = other;
  }

  /** Tells a feed's consumer to load the table afresh, although nothing is copied. */
  void addReloadRow(int id) {
    controlRows.add(get(id), ChangeKind.RELOAD, 0, take(1));
  }

  /** Adds a table that awaits its first copy, and returns its id. */
  int add(LakeName name, TableDescription source, ColumnChoice choice, Shape shape) {
    int id = nextId++;
    TableState state =
        new TableState.Copying(
            CopyRequest.ofTable(take(1), Kind.FIRST_COPY, Kind.FIRST_COPY.reason()));
    put(
        new MirroredTable(
            id,
            name,
            source,
            choice,
            shape,
            Descriptions.leaves(List.of(source)),
            List.of(),
            batch,
            state));
    return id;
  }

  void put(MirroredTable table) {
    MirroredTable old = tables.put(table.id(), table);
    if (old != null) {
      byOid.remove(old.source().oid(), old.id());
      old.leaves().forEach(leaf -> byOid.remove(leaf, old.id()));
    }
    if (table.droppedAt() == null) {
      byOid.put(table.source().oid(), table.id());
      table.leaves().forEach(leaf -> byOid.put(leaf, table.id()));
    }
    revision++;
  }

  /** Stores a change that the table's live view cannot merge. */
  void putInNewEpoch(MirroredTable table) {
    put(table.withEpoch(batch));
  }

  /**
   * @param reason what the person is told, with the cure
   * @param cause what happened in the source
   */
  void pause(int id, String reason, String cause) {
    CopyRequest request = CopyRequest.ofTable(take(1), Kind.REPAIR, cause);
    step(id, state -> state.paused(reason, request));
  }

  void drop(int id, Instant time) {
    step(id, state -> state.dropped(time));
  }

  void deselect(int id, Instant time) {
    step(id, state -> state.deselected(time));
  }

  /** Ends a pause, and asks for a copy if the source still has the table. */
  void resync(int id) {
    if (get(id).pause() != null) {
      step(id, TableState::resumed);
    }
    if (get(id).isFollowed()) {
      await(id, CopyRequest.ofTable(take(1), Kind.RESYNC, Kind.RESYNC.reason()));
    }
  }

  /** Asks for a copy of everything. One that is under way will be refused. */
  void copyWhole(int id, String reason) {
    CopyRequest old = get(id).awaited();
    if (old != null && old.whole() && get(id).isFollowed()) {
      // A first copy or a resync stays one, however often it has to begin again.
      await(id, old.renewed(take(1), null));
    } else {
      await(id, CopyRequest.ofTable(take(1), Kind.REPAIR, reason));
    }
  }

  /** Asks for a copy of a table or of one of its partitions, as the lake may lack changes to it. */
  public void doubt(int id, long oid, String reason) {
    MirroredTable table = get(id);
    CopyRequest old = table.awaited();
    if (old != null && old.generation() > sequenceAtBoundary && old.covers(oid)) {
      return; // That request is in no committed batch yet, so no copy for it can have begun.
    }
    if (oid == table.source().oid() || (old != null && old.whole())) {
      copyWhole(id, reason);
    } else {
      Set<Long> leaves = with(old == null ? Set.of() : old.leaves(), oid);
      await(id, CopyRequest.ofPartitions(take(1), leaves, Kind.REPAIR, reason));
    }
  }

  /**
   * The request keeps its generation, so a copy under way still counts for the other partitions.
   */
  void addLeaf(int id, long leaf) {
    MirroredTable table = get(id);
    CopyRequest old = table.awaited();
    put(table.withLeaves(with(table.leaves(), leaf)));
    await(id, old == null ? newPartitions(Set.of(leaf)) : old.withLeaves(with(old.leaves(), leaf)));
  }

  void removeLeaf(int id, long leaf) {
    discard(id, Set.of(leaf));
    MirroredTable table = get(id);
    put(table.withLeaves(without(table.leaves(), Set.of(leaf))));
    CopyRequest old = table.awaited();
    if (old == null) {
      return;
    }
    Set<Long> rest = without(old.leaves(), Set.of(leaf));
    if (old.whole() || !rest.isEmpty()) {
      await(id, old.narrowed(take(1), rest));
    } else {
      step(id, TableState::copied);
    }
  }

  /** Discards the rows of some leaves. */
  void discard(int id, Set<Long> leaves) {
    MirroredTable table = get(id);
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
      await(table.id(), CopyRequest.ofTable(take(1), request.kind(), request.reason()));
      return false;
    }
    Set<Long> rest = without(request.whole() ? table.leaves() : request.leaves(), copied.leaves());
    TableState next =
        rest.isEmpty() ? table.state().copied() : table.state().awaiting(newPartitions(rest));
    // A new partition without rows brings nothing that a feed's consumer lacks.
    Set<Long> unannounced = request.kind() == Kind.NEW_PARTITION ? copied.empty() : Set.of();
    addControlRows(table, ChangeKind.COPY, request.whole(), without(copied.leaves(), unannounced));
    reset(table.withState(next), request.whole(), copied.leaves(), copied.copy());
    Map<Long, Long> stamps = new HashMap<>(basis.stamps());
    stamps.putAll(copied.stamps());
    basis = basis.withStamps(stamps);
    return true;
  }

  public void fail(Note.CopyFailed failed) {
    MirroredTable table = awaiting(failed.table(), failed.generation());
    if (table != null) {
      CopyRequest again = requireNonNull(table.awaited()).renewed(take(1), failed.reason());
      put(table.withState(table.state().awaiting(again)));
    }
  }

  public void recopy(Note.Recopy note) {
    find(note.table())
        .filter(MirroredTable::isFollowed)
        .ifPresent(table -> copyWhole(table.id(), note.reason()));
  }

  /**
   * Forgets the resets that are applied, and the dropped tables that may go. Returns whether any
   * table went, which alone is worth a batch.
   */
  public boolean prune(Round round, Predicate<MirroredTable> expired) {
    Map<Integer, AppliedTable> targets = round.byId();
    boolean forgot = false;
    for (MirroredTable table : all()) {
      AppliedTable target = targets.get(table.id());
      if (table.isGone() && (target == null || target.name() == null) && expired.test(table)) {
        tables.remove(table.id());
        forgot = true;
      } else if (target != null && !table.resets().isEmpty()) {
        tables.put(
            table.id(),
            table.withResets(
                table.resets().stream()
                    .filter(reset -> reset.sequence() > target.sequence())
                    .toList()));
      }
    }
    return forgot;
  }

  /** No live view can merge across a change of state. */
  private void step(int id, UnaryOperator<TableState> transition) {
    MirroredTable table = get(id);
    putInNewEpoch(table.withState(transition.apply(table.state())));
  }

  private void await(int id, CopyRequest request) {
    step(id, state -> state.awaiting(request));
  }

  private CopyRequest newPartitions(Set<Long> leaves) {
    return CopyRequest.ofPartitions(
        take(1), leaves, Kind.NEW_PARTITION, Kind.NEW_PARTITION.reason());
  }

  private @Nullable MirroredTable awaiting(int id, long generation) {
    return find(id)
        .filter(
            table ->
                table.isFollowed()
                    && table.awaited() != null
                    && table.awaited().generation() == generation)
        .orElse(null);
  }

  private void addControlRows(MirroredTable table, byte kind, boolean whole, Set<Long> leaves) {
    for (long leaf : whole ? Set.of(0L) : new TreeSet<>(leaves)) {
      controlRows.add(table, kind, leaf, take(1));
    }
  }

  private void reset(
      MirroredTable table, boolean whole, Set<Long> leaves, Reset.@Nullable Copy copy) {
    List<Reset> resets = new ArrayList<>(table.resets());
    resets.removeIf(
        earlier ->
            earlier.copy() == null
                && (whole || (!earlier.whole() && leaves.containsAll(earlier.leaves()))));
    resets.add(new Reset(take(1), whole, whole ? Set.of() : leaves, copy));
    putInNewEpoch(table.withResets(resets));
  }

  private static Set<Long> with(Set<Long> set, long more) {
    return Stream.concat(set.stream(), Stream.of(more)).collect(toSet());
  }

  private static Set<Long> without(Set<Long> set, Set<Long> less) {
    return set.stream().filter(oid -> !less.contains(oid)).collect(toSet());
  }
}
