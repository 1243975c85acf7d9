package dev.lockstep.core.evolution;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.json.StoredFormat;
import dev.lockstep.core.selection.DeleteMode;
import dev.lockstep.core.selection.OnDestructive;
import dev.lockstep.core.selection.Scope;
import dev.lockstep.core.selection.Selection;
import dev.lockstep.core.selection.TableName;
import dev.lockstep.core.source.CatalogChange;
import dev.lockstep.core.source.ColumnDescription;
import dev.lockstep.core.source.SourceType;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.CopyRequest;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Note;
import dev.lockstep.core.state.Reset;
import dev.lockstep.core.state.SourceHistory;
import dev.lockstep.core.state.SourceSnapshot;
import dev.lockstep.core.value.MaskKey;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A source's catalog in memory, and a follower that is told of each change to it. */
final class TestCatalog {
  static final int SERVER = 17;
  static final SourceHistory HISTORY = new SourceHistory(1, "7000", 5, SERVER);
  static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

  final Map<Long, TableDescription> relations = new TreeMap<>();

  /** Each control row that the changelogs got, as its table's id and its kind. */
  final List<String> controlRows = new ArrayList<>();

  Instant now = START;
  Registry registry;
  CatalogFollower follower;
  private Scope scope;
  private long nextOid = 16_384;

  TestCatalog(OnDestructive onDestructive) {
    scope = scope(onDestructive, List.of());
    restartAt(new Boundary(0, 0, HISTORY, 0, null, 1, List.of(), 0));
  }

  static ColumnDescription column(int number, String name, String type) {
    return column(number, name, type, null);
  }

  static ColumnDescription column(int number, String name, String type, String missingValue) {
    return new ColumnDescription(
        number,
        name,
        type.hashCode(),
        type,
        SourceType.scalar(type, -1),
        false,
        ColumnDescription.Generation.NONE,
        null,
        missingValue);
  }

  /** A table whose first column is its key. */
  static TableDescription table(
      long oid, String name, boolean partitioned, List<ColumnDescription> columns) {
    return new TableDescription(
        oid, "public", name, oid, partitioned, true, false, columns, List.of(1), oid, 1, 0, null);
  }

  long create(String name, boolean partitioned) {
    long oid = nextOid++;
    report(
        table(oid, name, partitioned, List.of(column(1, "id", "int4"), column(2, "note", "text"))));
    return oid;
  }

  long createPartition(long root) {
    long oid = nextOid++;
    report(
        relations.get(root),
        new TableDescription(
            oid,
            "public",
            "part_" + oid,
            root,
            false,
            true,
            false,
            List.of(),
            List.of(),
            oid,
            1,
            0,
            null));
    return oid;
  }

  TableDescription renamed(long oid, String name) {
    TableDescription old = relations.get(oid);
    return table(oid, name, old.partitioned(), old.columns());
  }

  void alter(long oid, ColumnDescription... columns) {
    report(relations.get(oid).withColumns(List.of(columns)));
  }

  void report(TableDescription... described) {
    Stream.of(described).forEach(relation -> relations.put(relation.oid(), relation));
    follower.follow(
        new CatalogChange(List.of(described), Set.of(), Set.of(), Set.of(), false), false, now);
  }

  /** Tells the follower of the whole catalog, as a survey does. */
  void survey() {
    follower.follow(
        new CatalogChange(List.copyOf(relations.values()), Set.of(), Set.of(), Set.of(), false),
        true,
        now);
  }

  /** Drops a relation with its partitions. */
  void drop(long oid) {
    Set<Long> dropped =
        relations.values().stream()
            .filter(each -> each.oid() == oid || each.root() == oid)
            .map(TableDescription::oid)
            .collect(toSet());
    relations.keySet().removeAll(dropped);
    follower.follow(new CatalogChange(List.of(), dropped, Set.of(), Set.of(), false), false, now);
  }

  /** The note of a copy that begins now. */
  Note.Copied copyOf(int id) {
    MirroredTable table = registry.get(id);
    CopyRequest request = table.awaited();
    Reset.Copy copy =
        new Reset.Copy(
            "copy-" + request.generation(),
            table.shape().current(),
            registry.batch() - 1,
            new SourceSnapshot(1, 1, Set.of()));
    return new Note.Copied(
        id,
        request.generation(),
        request.whole() ? table.leaves() : request.leaves(),
        copy,
        Map.of(),
        Set.of(),
        false);
  }

  /** Creates a table and accepts its first copy. */
  long createCopied(String name, boolean partitioned) {
    long oid = create(name, partitioned);
    registry.reloads().install(copyOf(registry.owner(oid).id()));
    endBatch();
    controlRows.clear();
    return oid;
  }

  Boundary endBatch() {
    return registry.end(HISTORY, 0, null, 0);
  }

  /** Starts again from what a batch would store, with a config that excludes these tables. */
  void restartExcluding(String... excluded) {
    StoredFormat<Boundary> format = StoredFormat.of(Boundary.class);
    scope = scope(scope.onDestructive(), Stream.of(excluded).map(TableName::parse).toList());
    restartAt(format.read(format.write(endBatch()), "the batch"));
    follower.reconfigure(now);
  }

  private void restartAt(Boundary start) {
    registry =
        new Registry(
            start,
            (table, kind, leaf, sequence) -> controlRows.add(table.id() + " " + (char) kind));
    follower = new CatalogFollower(scope, registry, SERVER);
  }

  private static Scope scope(OnDestructive onDestructive, List<TableName> excluded) {
    return new Scope(
        new Selection(List.of(), excluded, List.of(), List.of(), DeleteMode.POSITION, MaskKey.NONE),
        "",
        "lockstep_shop",
        true,
        onDestructive);
  }
}
