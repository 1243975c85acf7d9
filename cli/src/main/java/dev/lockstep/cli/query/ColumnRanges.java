package dev.lockstep.cli.query;

import dev.lockstep.sink.parquet.ParquetStreams;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/** The bytes of a Parquet file that a reader of some columns looks at. */
final class ColumnRanges {
  /** Another request costs about as much as reading this many bytes for nothing. */
  private static final int SHORTEST_GAP = 64 << 10;

  private static final int MAGIC_BYTES = 4;

  /** From a position up to another. */
  record Range(long from, long to) {}

  private ColumnRanges() {}

  /**
   * @param fields the ids of top-level columns, or null for all
   */
  static List<Range> of(InputFile file, @Nullable Set<Integer> fields) throws IOException {
    long length = file.getLength();
    if (fields == null || length < 4L * SHORTEST_GAP) {
      return List.of(new Range(0, length));
    }
    List<Range> ranges = new ArrayList<>(List.of(new Range(0, MAGIC_BYTES), footer(file)));
    try (ParquetFileReader reader = ParquetStreams.open(file)) {
      MessageType schema = reader.getFileMetaData().getSchema();
      for (BlockMetaData group : reader.getRowGroups()) {
        for (ColumnChunkMetaData chunk : group.getColumns()) {
          org.apache.parquet.schema.Type.ID id =
              schema.getType(chunk.getPath().toArray()[0]).getId();
          if (id == null || fields.contains(id.intValue())) {
            ranges.add(
                new Range(chunk.getStartingPos(), chunk.getStartingPos() + chunk.getTotalSize()));
            if (chunk.getBloomFilterOffset() > 0) {
              int bytes = chunk.getBloomFilterLength();
              ranges.add(
                  new Range(
                      chunk.getBloomFilterOffset(),
                      bytes < 0 ? length : chunk.getBloomFilterOffset() + bytes));
            }
          }
        }
      }
    }
    return joined(ranges);
  }

  private static Range footer(InputFile file) throws IOException {
    long end = file.getLength() - Integer.BYTES - MAGIC_BYTES;
    try (SeekableInputStream in = file.newStream()) {
      in.seek(end);
      int bytes =
          ByteBuffer.wrap(in.readNBytes(Integer.BYTES)).order(ByteOrder.LITTLE_ENDIAN).getInt();
      return new Range(end - bytes, file.getLength());
    }
  }

  private static List<Range> joined(List<Range> ranges) {
    Deque<Range> joined = new ArrayDeque<>();
    for (Range next : ranges.stream().sorted(Comparator.comparingLong(Range::from)).toList()) {
      if (!joined.isEmpty() && next.from() - joined.getLast().to() < SHORTEST_GAP) {
        Range last = joined.removeLast();
        joined.add(new Range(last.from(), Math.max(last.to(), next.to())));
      } else {
        joined.add(next);
      }
    }
    return List.copyOf(joined);
  }
}
