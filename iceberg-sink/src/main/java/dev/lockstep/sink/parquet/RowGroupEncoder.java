package dev.lockstep.sink.parquet;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/** The columns of the row group that is being written. It decides where their pages end. */
final class RowGroupEncoder implements ColumnWriteStore {
  private static final int PAGE_ROWS = 8192;

  /** A row that the index names is checked by reading its page. */
  private static final int INDEXED_PAGE_ROWS = 1024;

  private static final int PAGE_BYTES = 1 << 20;

  private final ColumnChunkPageWriteStore pages;
  private final Map<ColumnDescriptor, ColumnEncoder> byColumn = new LinkedHashMap<>();
  private final ColumnEncoder[] columns;

  /** The columns whose pages can be long before they have their rows. */
  private final int[] unbounded;

  /** For each column, the first row of its page. */
  private final int[] pageStarts;

  private int rows;

  RowGroupEncoder(MessageType type, FileSettings settings, KeyHashes keys) {
    pages =
        new ColumnChunkPageWriteStore(
            Codecs.zstd(settings.level()),
            type,
            HeapByteBufferAllocator.getInstance(),
            ParquetProperties.DEFAULT_COLUMN_INDEX_TRUNCATE_LENGTH);
    List<ColumnDescriptor> all = type.getColumns();
    for (ColumnDescriptor column : all) {
      String name = String.join(".", column.getPath());
      byColumn.put(
          column,
          new ColumnEncoder(
              column,
              pages.getPageWriter(column),
              settings.hasBounds(name),
              settings.triesDictionary(name),
              keys));
    }
    columns = byColumn.values().toArray(ColumnEncoder[]::new);
    pageStarts = new int[columns.length];
    unbounded =
        IntStream.range(0, columns.length)
            .filter(
                i ->
                    all.get(i).getMaxRepetitionLevel() > 0
                        || all.get(i).getPrimitiveType().getPrimitiveTypeName()
                            == PrimitiveTypeName.BINARY)
            .toArray();
  }

  int rows() {
    return rows;
  }

  @Override
  public ColumnEncoder getColumnWriter(ColumnDescriptor column) {
    return requireNonNull(byColumn.get(column));
  }

  @Override
  public void endRecord() {
    if (++rows % PAGE_ROWS == 0) {
      flush();
    } else if (rows % INDEXED_PAGE_ROWS == 0) {
      IntStream.range(0, columns.length).filter(i -> columns[i].isIndexed()).forEach(this::endPage);
    }
    for (int column : unbounded) {
      if (columns[column].pageBytes() >= PAGE_BYTES) {
        endPage(column);
      }
    }
  }

  @Override
  public void flush() {
    IntStream.range(0, columns.length).forEach(this::endPage);
  }

  void writeTo(ParquetFileWriter file) throws IOException {
    flush();
    for (ColumnEncoder column : columns) {
      column.endChunk();
    }
    file.startBlock(rows);
    pages.flushToFileWriter(file);
    file.endBlock();
    close();
  }

  @Override
  public long getBufferedSize() {
    long bytes = 0;
    for (ColumnEncoder column : columns) {
      bytes += column.getBufferedSizeInMemory();
    }
    return bytes;
  }

  @Override
  public long getAllocatedSize() {
    return getBufferedSize();
  }

  @Override
  public String memUsageString() {
    return getBufferedSize() + " bytes";
  }

  @Override
  public void close() {
    pages.close();
  }

  private void endPage(int column) {
    try {
      if (rows > pageStarts[column]) {
        columns[column].endPage(rows - pageStarts[column]);
        pageStarts[column] = rows;
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
