package dev.lockstep.core.evolution;

import static java.util.Objects.requireNonNull;

import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.ColumnChoice;
import dev.lockstep.core.state.CopyRequest;
import dev.lockstep.core.state.CopyRequest.Kind;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.NameLimits;
import dev.lockstep.core.state.Round;
import dev.lockstep.core.state.RuleMemory;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.state.SourceCommit;
import dev.lockstep.core.state.SourceHistory;
import dev.lockstep.core.state.StreamBasis;
import dev.lockstep.core.state.TableRules;
import dev.lockstep.core.state.TableState;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The mirror's tables at capture's place in the WAL, and the numbering of changes. Each method here
 * and in {@link Reloads} is one thing that can happen to a table; {@link CatalogFollower} decides
 * which did.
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
  private final Reloads reloads;
  private final NameLimits limits;
  private final EraLog eras;
  private int firstIdOfBatch;
  private long batch;
  private long sequence;
  private long sequenceAtBoundary;
  private int nextId;
  private int revision;
  private StreamBasis basis;
  private RuleMemory rules;

  public Registry(Boundary start, ControlRows controlRows) {
    reloads = new Reloads(this, controlRows);
    batch = start.batch() + 1;
    sequence = start.sequence();
    sequenceAtBoundary = sequence;
    nextId = start.nextTableId();
    firstIdOfBatch = nextId;
    limits = start.limits();
    basis = start.basis();
    rules = start.rules();
    eras = new EraLog(start.lastCommit());
    start.tables().forEach(this::put);
    eras.endTransaction();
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

  public Reloads reloads() {
    return reloads;
  }

  long sequenceAtBoundary() {
    return sequenceAtBoundary;
  }

  public EraLog eras() {
    return eras;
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

  /** Adds a table that awaits its first copy, and returns its id. */
  int add(
      LakeName name,
      TableDescription source,
      ColumnChoice choice,
      TableRules treated,
      int serverVersion) {
    int id = nextId++;
    Shape shape =
        Evolution.of(
                Shape.NONE, null, source, RuleChoices.types(source, choice, treated), serverVersion)
            .shape();
    TableState state =
        new TableState.Copying(
            CopyRequest.ofTable(take(1), Kind.FIRST_COPY, Kind.FIRST_COPY.reason()));
    put(
        MirroredTable.of(id, name, source, choice, shape, batch, state)
            .withLeaves(Descriptions.leaves(List.of(source)))
            .withRules(treated));
    return id;
  }

  void put(MirroredTable table) {
    MirroredTable old = tables.get(table.id());
    tables.put(table.id(), eras.follow(old, table, sequence));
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

  /** Forgets a table that is gone. Of any other, it asks that the ended columns be deleted. */
  void purge(int id) {
    MirroredTable table = get(id);
    if (table.isGone()) {
      tables.remove(id);
      revision++;
    } else {
      putInNewEpoch(table.withPast(table.past().withPurge(take(1))));
    }
  }

  /**
   * Forgets the resets that are applied, and the eras and dropped tables that may go. Returns
   * whether any table went, which alone is worth a batch.
   */
  public boolean prune(Round round, Predicate<MirroredTable> expired, Instant retainedSince) {
    tables.replaceAll((id, table) -> table.withPast(table.past().since(retainedSince)));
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
  void step(int id, UnaryOperator<TableState> transition) {
    MirroredTable table = get(id);
    putInNewEpoch(table.withState(transition.apply(table.state())));
  }
}
