package dev.lockstep.sink.row;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.value.Cells;
import dev.lockstep.core.value.ValueType;
import dev.lockstep.core.value.Values;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.ColumnPages;
import dev.lockstep.sink.parquet.KeyIndex;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types;
import org.apache.parquet.io.ParquetDecodingException;
import org.roaringbitmap.RoaringBitmap;

/**
 * Finds a few keys in a target's files through their {@link KeyIndex}. Files have one if the key
 * has text or bytes in it, as a {@code uuid} has. Bounds do well enough for keys that count
 * upwards.
 */
public final class KeySearch {
  /** More keys than this are found sooner by reading all. */
  private static final int MOST_KEYS = 50_000;

  /** A row that the index names costs about as much to check as this many cost to scan. */
  public static final int ROWS_PER_CHECK = 400;

  private static final int REPLACEMENT_CHARACTER = 0xfffd;

  private static final Set<ValueType.Kind> RANDOM =
      Set.of(ValueType.Kind.STRING, ValueType.Kind.BYTEA);
  private static final Set<ValueType.Kind> COUNTED =
      Set.of(ValueType.Kind.INT, ValueType.Kind.LONG);

  private final List<Column> key;
  private final boolean hasLeaf;
  private final Set<Integer> fields;
  private int[] hashes = new int[16];
  private int count;
  private boolean usable;

  public KeySearch(Shape shape, int version) {
    key = shape.identityAt(version);
    hasLeaf = shape.version(version).hasLeaf();
    fields = indexedFields(shape, version);
    usable = !fields.isEmpty();
  }

  /** The field ids of the key, or none if its files get no index. */
  static Set<Integer> indexedFields(Shape shape, int version) {
    List<ValueType.Kind> kinds =
        shape.identityAt(version).stream().map(column -> column.type().kind()).toList();
    return shape.isKeyedAt(version)
            && kinds.stream().anyMatch(RANDOM::contains)
            && kinds.stream().allMatch(kind -> RANDOM.contains(kind) || COUNTED.contains(kind))
        ? shape.identityAt(version).stream().map(Column::targetId).collect(toSet())
        : Set.of();
  }

  /**
   * @param row starts with the key's columns
   */
  public void add(Values row) {
    usable &= count < MOST_KEYS;
    int hash = 0;
    for (int i = 0; usable && i < key.size(); i++) {
      Object value = row.value(i);
      // A file's index has the bytes of text that is not UTF-8, which are lost in reading them.
      usable =
          value != null
              && !(value instanceof String text && text.indexOf(REPLACEMENT_CHARACTER) >= 0);
      hash += value == null ? 0 : KeyIndex.hash(key.get(i).targetId(), value);
    }
    if (usable) {
      hashes = count < hashes.length ? hashes : Arrays.copyOf(hashes, 2 * count);
      hashes[count++] = hash;
    }
  }

  /** The positions in a file that may have one of the keys, unless it is better read whole. */
  public Optional<RoaringBitmap> candidates(FileIO io, DataFile file) {
    if (!usable || file.recordCount() < KeyIndex.FEWEST_ROWS) {
      return Optional.empty();
    }
    return KeyIndex.find(io.newInputFile(file), fields, Arrays.copyOf(hashes, count))
        .filter(rows -> rows.getLongCardinality() * ROWS_PER_CHECK < file.recordCount());
  }

  /** The keys of those rows, by position. */
  public Map<Integer, Cells> read(FileIO io, DataFile file, RoaringBitmap positions) {
    Map<Integer, Cells> rows = new TreeMap<>();
    positions.forEach((int position) -> rows.put(position, new Cells(key.size())));
    for (int i = 0; i < key.size(); i++) {
      int place = i;
      Column column = key.get(i);
      Types.NestedField field =
          Types.NestedField.optional(
              column.targetId(), column.name(), column.type().icebergType(0));
      readColumn(
          io,
          file,
          field,
          positions,
          (position, value) -> requireNonNull(rows.get(position)).set(place, value, null));
    }
    if (hasLeaf) {
      readColumn(
          io,
          file,
          ChangelogSchema.LEAF,
          positions,
          (position, leaf) -> requireNonNull(rows.get(position)).setLeaf((Long) leaf));
    }
    return rows;
  }

  private static void readColumn(
      FileIO io,
      DataFile file,
      Types.NestedField field,
      RoaringBitmap positions,
      BiConsumer<Integer, Object> action) {
    if (!positions.isEmpty()) {
      ColumnPages.holding(io, file, field, positions)
          .orElseThrow(
              () ->
                  new ParquetDecodingException(
                      file.location() + " lacks a column that its index names"))
          .read(
              (position, row) -> {
                Object value = positions.contains(position) ? row.get(0, Object.class) : null;
                if (value != null) {
                  action.accept(position, value);
                }
              });
    }
  }
}
