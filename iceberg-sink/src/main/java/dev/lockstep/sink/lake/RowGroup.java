package dev.lockstep.sink.lake;

import dev.lockstep.sink.parquet.ParquetStreams;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.io.FileIO;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.roaringbitmap.RoaringBitmap;

/**
 * The first rows of one row group of a Parquet file.
 *
 * @param bytes about how much those rows take uncompressed
 */
public record RowGroup(int firstRow, int rows, long bytes) {

  /** The least that must be read of a file to reach the rows at these positions. */
  public static List<RowGroup> holding(FileIO io, DataFile file, RoaringBitmap positions) {
    List<RowGroup> groups = new ArrayList<>();
    try (ParquetFileReader reader = open(io, file)) {
      int first = 0;
      for (BlockMetaData block : reader.getRowGroups()) {
        int end = Math.toIntExact(first + block.getRowCount());
        int rows = (int) positions.previousValue(end - 1) + 1 - first;
        if (rows > 0) {
          long bytes = block.getTotalByteSize() / block.getRowCount() * rows;
          groups.add(new RowGroup(first, rows, bytes));
        }
        first = end;
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return groups;
  }

  static ParquetFileReader open(FileIO io, DataFile file) throws IOException {
    return ParquetStreams.open(io.newInputFile(file.location(), file.fileSizeInBytes()));
  }
}
