package dev.lockstep.sink.targets;

import dev.lockstep.sink.lake.LargeRows;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.parquet.FileSettings;
import dev.lockstep.sink.spill.Sorter;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;

/** Stores the rows of a sort as small Parquet files. */
record RowFormat(Schema schema) implements Sorter.Format<StructLike> {
  @Override
  public long weight(StructLike row) {
    return LargeRows.weight(row);
  }

  @Override
  public byte[] write(List<StructLike> piece) {
    InMemoryOutputFile file = new InMemoryOutputFile();
    DataWriter<StructLike> writer = new FileSettings(file, schema).open();
    piece.forEach(writer::write);
    ParquetFiles.finish(writer);
    return file.toByteArray();
  }

  @Override
  public CloseableIterable<StructLike> read(byte[] piece) {
    return ParquetFiles.rows(new InMemoryInputFile(piece), schema, Expressions.alwaysTrue());
  }
}
