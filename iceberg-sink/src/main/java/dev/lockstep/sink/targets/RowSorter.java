package dev.lockstep.sink.targets;

import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.SpillFile;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import org.apache.avro.util.Utf8;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.util.SortedMerge;
import org.jspecify.annotations.Nullable;

/**
 * Sorts any number of rows in bounded memory, by merging sorted runs from a temporary file. A run
 * is stored as a series of small Parquet files, and the merge holds one of each run.
 */
final class RowSorter implements AutoCloseable {
  private static final long RUN_BYTES = 48 << 20;
  private static final int PIECE_BYTES = 256 << 10;
  private static final int OBJECT_BYTES = 32;

  private final Schema schema;
  private final Comparator<StructLike> order;
  private final long runBytes;
  private final int pieceBytes;
  private final SpillFile disk = new SpillFile();
  private final List<StructLike> rows = new ArrayList<>();
  private final List<CloseableIterable<StructLike>> runs = new ArrayList<>();
  private long bytes;

  RowSorter(Schema schema, Comparator<StructLike> order) {
    this(schema, order, RUN_BYTES, PIECE_BYTES);
  }

  RowSorter(Schema schema, Comparator<StructLike> order, long runBytes, int pieceBytes) {
    this.schema = schema;
    this.order = order;
    this.runBytes = runBytes;
    this.pieceBytes = pieceBytes;
  }

  void add(StructLike row) {
    rows.add(row);
    bytes += weight(row);
    if (bytes > runBytes) {
      spill();
    }
  }

  void drain(Consumer<StructLike> action) {
    rows.sort(order);
    runs.add(CloseableIterable.withNoopClose(rows));
    ParquetFiles.forEach(new SortedMerge<>(order, runs), action);
  }

  @Override
  public void close() {
    disk.close();
  }

  private void spill() {
    rows.sort(order);
    List<Long> pieces = new ArrayList<>();
    for (Iterator<StructLike> sorted = rows.iterator(); sorted.hasNext(); ) {
      pieces.add(storePiece(sorted));
    }
    runs.add(CloseableIterable.concat(() -> pieces.stream().map(this::load).iterator()));
    rows.clear();
    bytes = 0;
  }

  private long storePiece(Iterator<StructLike> sorted) {
    InMemoryOutputFile file = new InMemoryOutputFile();
    DataWriter<StructLike> writer = ParquetFiles.open(ParquetFiles.writer(file, schema));
    while (sorted.hasNext() && writer.length() < pieceBytes) {
      writer.write(sorted.next());
    }
    ParquetFiles.finish(writer);
    byte[] stored = file.toByteArray();
    return disk.append(stored, stored.length);
  }

  private CloseableIterable<StructLike> load(long offset) {
    return ParquetFiles.rows(
        new InMemoryInputFile(disk.read(offset).array()), schema, Expressions.alwaysTrue());
  }

  /** Roughly what a value takes on the heap. */
  static long weight(@Nullable Object value) {
    long weight = OBJECT_BYTES;
    if (value == null || value instanceof Number || value instanceof Boolean) {
      return weight;
    } else if (value instanceof Utf8 text) {
      weight += text.getByteLength();
    } else if (value instanceof String text) {
      weight += text.length();
    } else if (value instanceof ByteBuffer buffer) {
      weight += buffer.remaining();
    } else if (value instanceof List<?> list) {
      weight += list.stream().mapToLong(RowSorter::weight).sum();
    } else if (value instanceof StructLike struct) {
      for (int i = 0; i < struct.size(); i++) {
        weight += weight(struct.get(i, Object.class));
      }
    }
    return weight;
  }
}
