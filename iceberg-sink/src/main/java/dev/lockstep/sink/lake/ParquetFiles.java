package dev.lockstep.sink.lake;

import dev.lockstep.core.runtime.RowLimit;
import dev.lockstep.sink.parquet.FileDecoder;
import dev.lockstep.sink.parquet.FileSettings;
import dev.lockstep.sink.parquet.Row;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.parquet.InternalReader;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.parquet.Parquet;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/** Reads and writes Parquet by field id, with values in Iceberg's internal form. */
public final class ParquetFiles {

  private ParquetFiles() {}

  /** A new Parquet file of a table. */
  public static OutputFile newFile(Table table, String label) {
    return TableFolder.of(table).newFile(table.io(), label, "parquet");
  }

  public static DataFile finish(DataWriter<StructLike> writer) {
    try {
      writer.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return writer.toDataFile();
  }

  /** Writes a few rows as one new file of an unpartitioned table. */
  public static DataFile write(Table table, List<? extends StructLike> rows) {
    return write(new FileSettings(newFile(table, ""), table.schema()), rows);
  }

  public static DataFile write(FileSettings file, List<? extends StructLike> rows) {
    DataWriter<StructLike> writer = file.open();
    rows.forEach(writer::write);
    return finish(writer);
  }

  /** The rows of a file, but for row groups in which the filter can match none. */
  public static CloseableIterable<StructLike> rows(
      FileIO io, ContentFile<?> file, Schema schema, Expression filter) {
    return rows(io.newInputFile(file.location(), file.fileSizeInBytes()), schema, filter);
  }

  public static CloseableIterable<StructLike> rows(
      InputFile file, Schema schema, Expression filter) {
    return reader(file, schema).filter(filter).build();
  }

  public static void read(
      FileIO io, ContentFile<?> file, Schema schema, Consumer<StructLike> action) {
    scan(io, file, schema, null, row -> action.accept(Row.copyOf(row)));
  }

  /**
   * Visits the rows of one group, or all rows if that is null. Each is valid only during its visit.
   */
  public static void scan(
      FileIO io,
      ContentFile<?> file,
      Schema schema,
      @Nullable RowGroup group,
      Consumer<StructLike> action) {
    InputFile input = io.newInputFile(file.location(), file.fileSizeInBytes());
    long weight = LargeRows.weightIn(file);
    if (weight > 0) {
      RowLimit.handle(
          weight,
          () -> {
            // The reader's pages are further copies of the row, so it is closed before that is
            // used.
            List<StructLike> rows = new ArrayList<>();
            forEach(reader(input, schema).<StructLike>build(), rows::add);
            rows.forEach(action);
          });
    } else if (group == null) {
      FileDecoder.read(input, schema, 0, Long.MAX_VALUE, action);
    } else {
      FileDecoder.read(
          input, schema, group.firstRow(), (long) group.firstRow() + group.rows(), action);
    }
  }

  private static Parquet.ReadBuilder reader(InputFile file, Schema schema) {
    return Parquet.read(file)
        .project(schema)
        .createReaderFunc((MessageType type) -> InternalReader.create(schema, type));
  }

  /** The files of a table's current snapshot that may match, with their statistics. */
  public static List<FileScanTask> plan(Table table, Expression filter) {
    List<FileScanTask> tasks = new ArrayList<>();
    forEach(table.newScan().filter(filter).includeColumnStats().planFiles(), tasks::add);
    return tasks;
  }

  public static <T> void forEach(CloseableIterable<T> items, Consumer<T> action) {
    try (items) {
      items.forEach(action);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
