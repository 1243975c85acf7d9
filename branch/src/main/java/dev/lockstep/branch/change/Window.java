package dev.lockstep.branch.change;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.lockstep.branch.database.Access;
import dev.lockstep.branch.database.Node;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.value.Texts;
import dev.lockstep.ddl.DdlRecord;
import dev.lockstep.ddl.Subcommand.Action;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.commit.DdlEntry;
import dev.lockstep.sink.commit.DdlHistory;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.ParquetFiles;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Reads what happened to one database between its last position and a frozen one. */
public final class Window {
  private final HeldSnapshot freeze;
  private final Lake lake;
  private final Delta earlier;
  private final Position from;
  private final Batch batch;
  private final List<DdlEntry> history;

  /** The partitions that each transaction emptied. */
  private final Map<Long, Set<Long>> truncated = new HashMap<>();

  private record Event(
      long sequence,
      long xid,
      String operation,
      boolean update,
      boolean whole,
      @Nullable Long leaf,
      Row row) {}

  /** One side of a merge. */
  public record Side(Delta delta, Map<Long, Relation> relations, Map<Long, Access> access) {}

  private Window(HeldSnapshot freeze, Delta earlier, Batch batch) {
    this.freeze = freeze;
    this.lake = freeze.node().lake();
    this.earlier = earlier;
    this.from = earlier.position();
    this.batch = batch;
    this.history = new DdlHistory(lake).read(from.batch(), batch.number());
  }

  /** Freezes a database, waits for its changelogs, and adds their changes to the earlier ones. */
  public static Side read(Node node, Delta earlier) throws SQLException {
    try (HeldSnapshot freeze = HeldSnapshot.of(node)) {
      Delta delta = new Window(freeze, earlier, node.catchUp()).delta();
      return new Side(
          delta,
          freeze.relations(),
          Access.read(freeze.session(), ObjectChanges.growing(delta.objects())));
    }
  }

  private Delta delta() throws SQLException {
    Map<Long, List<RowChange>> rows = new TreeMap<>();
    Map<Long, String> gaps = new TreeMap<>(earlier.gaps());
    gaps.keySet().retainAll(freeze.relations().keySet());
    for (Relation table : freeze.relations().values()) {
      Optional<MirroredTable> mirrored = Node.mirrored(batch, table.oid());
      if (mirrored.isPresent()) {
        List<RowChange> changes =
            rows(table, mirrored.get(), reason -> gaps.put(table.oid(), reason));
        if (!changes.isEmpty()) {
          rows.put(table.oid(), changes);
        }
      }
    }
    List<DdlRecord> objects = new ArrayList<>(earlier.objects());
    history.stream()
        .filter(entry -> counts(entry.batch(), entry.commit().xid(), entry.commit().lsn()))
        .forEach(entry -> objects.addAll(units(entry.record())));
    return new Delta(
        freeze.position(), rows, ObjectChanges.net(objects, freeze.relations()), gaps, 0);
  }

  /** The history names the root of a truncated partition, and only the changelog the partition. */
  private List<DdlRecord> units(DdlRecord record) {
    Relation table = freeze.relations().get(record.table());
    Set<Long> leaves = truncated.getOrDefault(record.xid(), Set.of());
    if (table == null
        || !ObjectChanges.has(record, Action.TRUNCATE)
        || !table.partitioned()
        || leaves.containsAll(table.leaves())) {
      return ObjectChanges.split(record);
    }
    return freeze.described().stream()
        .filter(leaf -> leaf.root() == table.oid() && leaves.contains(leaf.oid()))
        .map(
            leaf ->
                DdlRecord.truncate(record.database(), record.xid(), record.sequence(), leaf, false))
        .toList();
  }

  private boolean counts(long changeBatch, long xid, long commitLsn) {
    return !from.includes(changeBatch, xid, commitLsn)
        && freeze.position().includes(changeBatch, xid, commitLsn)
        && (earlier.merge() == 0 || xid != earlier.merge());
  }

  private List<RowChange> rows(Relation table, MirroredTable mirrored, Consumer<String> gap)
      throws SQLException {
    NetChanges net = new NetChanges(table, earlier.rows().getOrDefault(table.oid(), List.of()));
    Set<Long> fresh =
        table.leaves().stream()
            .filter(leaf -> !from.roots().containsKey(leaf))
            .collect(Collectors.toSet());
    Map<Long, Integer> copies = new HashMap<>();
    List<Event> events = events(table, mirrored, gap);
    for (Event event : events) {
      long leaf = requireNonNullElse(event.leaf(), table.oid());
      if (event.operation().equals(ChangelogSchema.TRUNCATE)) {
        truncated.computeIfAbsent(event.xid(), xid -> new HashSet<>()).add(leaf);
      }
      if (!fresh.contains(leaf)) {
        switch (event.operation()) {
          case ChangelogSchema.INSERT -> net.insert(event.row(), leaf, event.sequence());
          case ChangelogSchema.DELETE ->
              net.delete(event.row(), leaf, event.sequence(), event.whole(), event.update());
          case ChangelogSchema.TRUNCATE -> net.truncate(event.leaf());
          default -> {
            // One that is an update is only for a feed's consumer, and stands for no copy.
            if (!event.update()
                && copies.merge(leaf, 1, Integer::sum)
                    > ObjectChanges.copiesCalledFor(
                        history.stream().map(DdlEntry::record).toList(), table.oid(), leaf)) {
              gap.accept("it was copied again, so its changelog may lack changes");
            }
          }
        }
      }
    }
    for (long leaf : fresh) {
      freeze.read(table, leaf).forEach(row -> net.insert(row, leaf, 0));
    }
    if (table.leaves().stream()
        .anyMatch(leaf -> from.roots().getOrDefault(leaf, table.oid()) != table.oid())) {
      gap.accept("it took over rows from another table, by ATTACH or DETACH");
    }
    if (!mirrored.isComplete() || batch.totals(mirrored.id()).lost() > from.batch()) {
      gap.accept("its mirror is paused or has lost changes");
    }
    List<RowChange> changes = net.result();
    // A change to what a rule hides nets to nothing, and one outside a filter leaves no event at
    // all.
    if (changes.isEmpty() && events.isEmpty() && mirrored.rules().where() == null) {
      return changes;
    }
    Optional<String> treated = treatment(mirrored);
    if (treated.isPresent()) {
      gap.accept(treated.get());
      return List.of();
    }
    Set<Integer> leftOut = mirrored.choice().leftOut().keySet();
    if (leftOut.isEmpty()) {
      return changes;
    }
    gap.accept("the mirror leaves out some of its columns");
    // A new table is read from the database, and its rows may be stored with a plan or a conflict.
    return changes.stream()
        .map(change -> change.map(row -> row.only(column -> !leftOut.contains(column))))
        .toList();
  }

  /** Why the mirror's rows are not the database's, so that none of them may be written back. */
  private static Optional<String> treatment(MirroredTable mirrored) {
    if (mirrored.rules().where() != null) {
      return Optional.of("the mirror has only some of its rows, so its changes are unknown");
    } else if (!mirrored.choice().masks().isEmpty()) {
      return Optional.of("the mirror masks some of its columns");
    }
    return mirrored.rules().types().isEmpty()
        ? Optional.empty()
        : Optional.of("the mirror gives some of its columns other types");
  }

  private List<Event> events(Relation table, MirroredTable mirrored, Consumer<String> gap) {
    List<Event> events = new ArrayList<>();
    if (batch.totals(mirrored.id()).batch() <= from.batch()) {
      return events;
    }
    Table changelog = lake.find(lake.changelogId(mirrored.id())).orElseThrow();
    if (Changelogs.trimmedUpTo(changelog) > from.batch()) {
      gap.accept("its changelog was trimmed");
    }
    List<Column> columns = mirrored.shape().columns();
    Schema schema = ChangelogSchema.of(columns);
    Map<Integer, Integer> places = new HashMap<>();
    schema.columns().forEach(field -> places.put(field.fieldId(), places.size()));
    for (DataFile file : Changelogs.files(changelog, from.batch(), batch.number())) {
      ParquetFiles.read(
          changelog.io(),
          file,
          schema,
          stored -> {
            long changeBatch = own(stored, ChangelogSchema.BATCH, Long.class);
            String operation = own(stored, ChangelogSchema.OPERATION, String.class);
            long commitLsn = own(stored, ChangelogSchema.COMMIT_LSN, Long.class);
            if (operation.equals(ChangelogSchema.COPY)
                ? !from.includesCopy(changeBatch, commitLsn)
                : counts(changeBatch, own(stored, ChangelogSchema.XID, Long.class), commitLsn)) {
              boolean whole = own(stored, ChangelogSchema.WHOLE, Boolean.class);
              Row row = row(table, columns, places, stored);
              events.add(
                  new Event(
                      own(stored, ChangelogSchema.SEQUENCE, Long.class),
                      own(stored, ChangelogSchema.XID, Long.class),
                      operation,
                      own(stored, ChangelogSchema.UPDATE, Boolean.class),
                      whole,
                      own(stored, ChangelogSchema.LEAF, Long.class),
                      whole ? row : row.only(table.key()::contains)));
            }
          });
    }
    events.sort(Comparator.comparingLong(Event::sequence));
    return events;
  }

  /** A stored row with the columns that the table has now. */
  private static Row row(
      Relation table, List<Column> columns, Map<Integer, Integer> places, StructLike stored) {
    int version = own(stored, ChangelogSchema.VERSION, Integer.class);
    String lacking = own(stored, ChangelogSchema.UNCHANGED, String.class);
    Map<Integer, @Nullable String> values = new TreeMap<>();
    for (Column column : columns) {
      if (column.isIn(version)) {
        int place = requireNonNull(places.get(column.changelogId()));
        String exact = column.type().canBeInexact() ? stored.get(place + 1, String.class) : null;
        values.put(
            column.number(),
            exact != null ? exact : Texts.print(column.type(), stored.get(place, Object.class)));
      } else if (column.since() > version && !values.containsKey(column.number())) {
        values.put(column.number(), Texts.canonical(column.type(), column.initial()));
      }
    }
    if (lacking != null) {
      Arrays.stream(lacking.split(",")).map(Integer::valueOf).forEach(values::remove);
    }
    values.keySet().retainAll(table.fields().keySet());
    return new Row(values);
  }

  private static <T> T own(StructLike stored, Types.NestedField field, Class<T> type) {
    return stored.get(field.fieldId() - 1, type);
  }
}
