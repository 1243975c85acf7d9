package dev.lockstep.sink.targets;

import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.lake.ParquetFiles;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.avro.util.Utf8;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.SortedMerge;
import org.jspecify.annotations.Nullable;

/** Sorts any number of rows in bounded memory, by merging sorted runs from temporary files. */
final class RowSorter {
  private static final long RUN_BYTES = 48 << 20;
  private static final int OBJECT_BYTES = 32;

  private final Schema schema;
  private final Comparator<StructLike> order;
  private final long runBytes;
  private final FileIO disk = new LocalFileIO();
  private final List<StructLike> rows = new ArrayList<>();
  private final List<DataFile> runs = new ArrayList<>();
  private long bytes;

  RowSorter(Schema schema, Comparator<StructLike> order) {
    this(schema, order, RUN_BYTES);
  }

  RowSorter(Schema schema, Comparator<StructLike> order, long runBytes) {
    this.schema = schema;
    this.order = order;
    this.runBytes = runBytes;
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
    List<CloseableIterable<StructLike>> sources = new ArrayList<>();
    sources.add(CloseableIterable.withNoopClose(rows));
    try {
      runs.forEach(
          run -> sources.add(ParquetFiles.rows(disk, run, schema, Expressions.alwaysTrue())));
      ParquetFiles.forEach(new SortedMerge<>(order, sources), action);
    } finally {
      runs.forEach(run -> disk.deleteFile(run.location()));
    }
  }

  private void spill() {
    Path file = Path.of(System.getProperty("java.io.tmpdir"), "lockstep-run-" + UUID.randomUUID());
    DataWriter<StructLike> writer =
        ParquetFiles.open(
            ParquetFiles.writer(disk.newOutputFile(LocalFileIO.location(file)), schema)
                // A merge holds one row group of every run.
                .set(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, Integer.toString(256 << 10)));
    rows.sort(order);
    rows.forEach(writer::write);
    runs.add(ParquetFiles.finish(writer));
    rows.clear();
    bytes = 0;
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
