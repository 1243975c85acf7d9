package dev.lockstep.mirror.copy;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.state.SourceSnapshot;
import dev.lockstep.core.value.Texts;
import dev.lockstep.ddl.Sql;
import dev.lockstep.sink.apply.Changes;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.copy.PartialCopy;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.row.ChangeCursor;
import dev.lockstep.sink.row.RowKey;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.iceberg.Table;

/** The keys of the changes that a later snapshot saw and an earlier one did not. */
final class ChangedKeys {
  /** What a leaf counts as if any of its changes cannot be looked up. */
  private static final long TOO_MANY = Long.MAX_VALUE;

  /** A key takes some 300 bytes, and these may take a thirtieth of the heap. */
  private static final long KEYS_PER_SHARE = Runtime.getRuntime().maxMemory() / 10_000;

  /** Their text is read back exactly, by no function of a user's, and their equality is indexed. */
  private static final Set<String> LOOKUP_TYPES =
      Set.of(
          "bool",
          "int2",
          "int4",
          "int8",
          "oid",
          "numeric",
          "text",
          "varchar",
          "bpchar",
          "uuid",
          "bytea",
          "date",
          "time",
          "timestamp",
          "timestamptz",
          "inet",
          "macaddr");

  /**
   * @param touched every key that changed
   * @param inserted those that may have a row now, each with its values as SQL
   */
  record OfLeaf(Set<ByteBuffer> touched, Map<ByteBuffer, String> inserted) {}

  private final MirroredTable table;
  private final List<Column> key;
  private final SourceSnapshot earlier;
  private final SourceSnapshot later;
  private final Changes changes;
  private final Map<Long, Long> counts = new HashMap<>();

  /**
   * @param batch holds every transaction that the later snapshot saw
   */
  ChangedKeys(
      Lake lake, MirroredTable table, Batch batch, PartialCopy earlier, SourceSnapshot later) {
    this.table = table;
    Shape shape = table.shape();
    key = canLookUp(table) ? shape.identityAt(shape.current()) : List.of();
    Table changelog =
        new Changelogs(lake).rollForward(batch, batch.end().table(table.id()).orElseThrow());
    this.earlier = earlier.snapshot();
    this.later = later;
    changes =
        new Changes(
            changelog.io(),
            Changelogs.files(changelog, earlier.afterBatch(), batch.number()),
            Changes.Filter.ofBatches(earlier.afterBatch(), batch.number(), List.of()));
    forEach(row -> counts.merge(leaf(row), hasKey(row) ? 1 : TOO_MANY, ChangedKeys::sum));
  }

  private void forEach(Consumer<ChangeCursor> action) {
    changes.read(
        key,
        (file, row) -> {
          if ((row.isInsert() || row.isDelete())
              && later.sees(row.xid())
              && !earlier.sees(row.xid())) {
            action.accept(row);
          }
        });
  }

  private static boolean canLookUp(MirroredTable table) {
    Shape shape = table.shape();
    List<Integer> numbers = shape.version(shape.current()).key();
    return shape.isKeyedAt(shape.current())
        && shape.identityAt(shape.current()).stream()
            .allMatch(column -> column.type().mask() == null)
        && table.source().columns().stream()
            .filter(column -> numbers.contains(column.number()))
            .allMatch(column -> LOOKUP_TYPES.contains(column.type().name()));
  }

  private static long sum(long one, long other) {
    return one == TOO_MANY || other == TOO_MANY ? TOO_MANY : one + other;
  }

  /** How many changes each leaf has had. One whose keys cannot be looked up has had too many. */
  Map<Long, Long> countByLeaf() {
    return counts;
  }

  /** In how many shares the keys of these leaves fit the memory. */
  int shares(Set<Long> leaves) {
    long count = leaves.stream().mapToLong(leaf -> counts.getOrDefault(leaf, 0L)).sum();
    return Math.toIntExact((count + KEYS_PER_SHARE - 1) / KEYS_PER_SHARE);
  }

  /** One share of the keys, by leaf. */
  Map<Long, OfLeaf> read(Set<Long> leaves, int share, int shares) {
    Map<Long, OfLeaf> found = new TreeMap<>();
    RowKey identity = new RowKey(key, false);
    forEach(
        row -> {
          if (leaves.contains(leaf(row))
              && Math.floorMod(identity.of(row).hash(), shares) == share) {
            OfLeaf keys =
                found.computeIfAbsent(
                    leaf(row), leaf -> new OfLeaf(new HashSet<>(), new LinkedHashMap<>()));
            ByteBuffer frozen = identity.freeze();
            keys.touched().add(frozen);
            if (row.isInsert()) {
              keys.inserted().computeIfAbsent(frozen, unused -> literals(row));
            }
          }
        });
    return found;
  }

  /** A key's value is missing where an update has left it unchanged in TOAST. */
  private boolean hasKey(ChangeCursor row) {
    return !key.isEmpty()
        && row.version() == table.shape().current()
        && IntStream.range(0, key.size())
            .allMatch(i -> row.value(i) != null || row.exact(i) != null);
  }

  private long leaf(ChangeCursor row) {
    return table.source().partitioned() ? row.leaf() : table.source().oid();
  }

  private String literals(ChangeCursor row) {
    return IntStream.range(0, key.size())
        .mapToObj(
            i -> row.exact(i) != null ? row.exact(i) : Texts.print(key.get(i).type(), row.value(i)))
        .map(text -> Sql.literal(requireNonNull(text)))
        .collect(joining(", ", "(", ")"));
  }
}
