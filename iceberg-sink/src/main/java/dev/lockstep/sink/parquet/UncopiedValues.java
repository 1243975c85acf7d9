package dev.lockstep.sink.parquet;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.FieldMetrics;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.parquet.ParquetValueWriter;
import org.apache.iceberg.parquet.TripleWriter;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/**
 * Iceberg's writers tell Parquet that a value's bytes may be reused, so it copies them for its
 * dictionary and for each bound. Ours never are, and three more copies of a large one would not
 * fit.
 */
record UncopiedValues(ParquetValueWriter<StructLike> rows)
    implements ParquetValueWriter<StructLike> {
  private static final int LARGE_BYTES = 1 << 20;

  @Override
  public void write(int repetition, StructLike row) {
    rows.write(repetition, row);
  }

  @Override
  public List<TripleWriter<?>> columns() {
    return rows.columns();
  }

  @Override
  public Stream<FieldMetrics<?>> metrics() {
    return rows.metrics();
  }

  @Override
  public void setColumnStore(ColumnWriteStore store) {
    rows.setColumnStore(new Store(store));
  }

  /** Value writers only ask it for their columns. */
  private record Store(ColumnWriteStore real) implements ColumnWriteStore {
    @Override
    public ColumnWriter getColumnWriter(ColumnDescriptor path) {
      ColumnWriter column = real.getColumnWriter(path);
      return path.getPrimitiveType().getPrimitiveTypeName() == PrimitiveTypeName.BINARY
          ? new Bytes(column)
          : column;
    }

    @Override
    public void flush() {
      real.flush();
    }

    @Override
    public void endRecord() {
      real.endRecord();
    }

    @Override
    public long getAllocatedSize() {
      return real.getAllocatedSize();
    }

    @Override
    public long getBufferedSize() {
      return real.getBufferedSize();
    }

    @Override
    public String memUsageString() {
      return real.memUsageString();
    }

    @Override
    public void close() {
      real.close();
    }
  }

  private record Bytes(ColumnWriter real) implements ColumnWriter {
    @Override
    public void write(Binary value, int repetition, int definition) {
      real.write(
          value.length() < LARGE_BYTES ? value : constant(value.toByteBuffer()),
          repetition,
          definition);
    }

    private static Binary constant(ByteBuffer bytes) {
      return bytes.hasArray()
              && bytes.arrayOffset() == 0
              && bytes.remaining() == bytes.array().length
          ? Binary.fromConstantByteArray(bytes.array())
          : Binary.fromConstantByteBuffer(bytes);
    }

    @Override
    public void write(int value, int repetition, int definition) {
      real.write(value, repetition, definition);
    }

    @Override
    public void write(long value, int repetition, int definition) {
      real.write(value, repetition, definition);
    }

    @Override
    public void write(boolean value, int repetition, int definition) {
      real.write(value, repetition, definition);
    }

    @Override
    public void write(float value, int repetition, int definition) {
      real.write(value, repetition, definition);
    }

    @Override
    public void write(double value, int repetition, int definition) {
      real.write(value, repetition, definition);
    }

    @Override
    public void writeNull(int repetition, int definition) {
      real.writeNull(repetition, definition);
    }

    @Override
    public long getBufferedSizeInMemory() {
      return real.getBufferedSizeInMemory();
    }

    @Override
    public void close() {
      real.close();
    }
  }
}
