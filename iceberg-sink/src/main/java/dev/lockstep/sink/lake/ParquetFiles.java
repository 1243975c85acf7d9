package dev.lockstep.sink.lake;

import dev.lockstep.core.runtime.RowLimit;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.parquet.InternalReader;
import org.apache.iceberg.data.parquet.InternalWriter;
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
  /** Small row groups bound what an open writer or reader holds, and let lookups skip more. */
  public static final int ROW_GROUP_BYTES = 16 << 20;

  /** Sizes are checked every few rows, as long rows may follow short ones without warning. */
  private static final Map<String, String> DEFAULTS =
      Map.of(
          TableProperties.PARQUET_COMPRESSION,
          "zstd",
          "parquet.compression.codec.zstd.level",
          "1",
          TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES,
          Integer.toString(ROW_GROUP_BYTES),
          TableProperties.PARQUET_DICT_SIZE_BYTES,
          Integer.toString(256 << 10),
          TableProperties.PARQUET_ROW_GROUP_CHECK_MIN_RECORD_COUNT,
          "1",
          TableProperties.PARQUET_ROW_GROUP_CHECK_MAX_RECORD_COUNT,
          "16");

  private ParquetFiles() {}

  /** A new Parquet file of a table. */
  public static OutputFile newFile(Table table, String label) {
    return TableFolder.of(table).newFile(table.io(), label, "parquet");
  }

  /** A writer of one unpartitioned file, for a caller to adjust and {@link #open}. */
  public static Parquet.DataWriteBuilder writer(OutputFile file, Schema schema) {
    return NoHadoopDefaults.during(() -> Parquet.writeData(file))
        .schema(schema)
        .setAll(DEFAULTS)
        .withSpec(PartitionSpec.unpartitioned())
        .createWriterFunc(
            (MessageType type) -> new UncopiedValues(InternalWriter.createWriter(schema, type)));
  }

  public static DataWriter<StructLike> open(Parquet.DataWriteBuilder writer) {
    try {
      return writer.build();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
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
    return write(writer(newFile(table, ""), table.schema()), rows);
  }

  public static DataFile write(Parquet.DataWriteBuilder file, List<? extends StructLike> rows) {
    DataWriter<StructLike> writer = open(file);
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
    read(io, file, schema, null, action);
  }

  /** Reads the rows of one group, or all rows if that is null. */
  public static void read(
      FileIO io,
      ContentFile<?> file,
      Schema schema,
      @Nullable RowGroup group,
      Consumer<StructLike> action) {
    long weight = LargeRows.weightIn(file);
    if (weight == 0) {
      readInTurn(io, file, schema, group, action);
      return;
    }
    RowLimit.handle(
        weight,
        () -> {
          // The reader's pages are further copies of the row, so it is closed before that is used.
          List<StructLike> rows = new ArrayList<>();
          readInTurn(io, file, schema, group, rows::add);
          rows.forEach(action);
        });
  }

  private static void readInTurn(
      FileIO io,
      ContentFile<?> file,
      Schema schema,
      @Nullable RowGroup group,
      Consumer<StructLike> action) {
    Parquet.ReadBuilder reader =
        reader(io.newInputFile(file.location(), file.fileSizeInBytes()), schema);
    long left = Long.MAX_VALUE;
    if (group != null) {
      reader.split(group.start(), group.length());
      left = group.rows();
    }
    try (CloseableIterable<StructLike> rows = reader.build()) {
      for (Iterator<StructLike> next = rows.iterator(); left > 0 && next.hasNext(); left--) {
        action.accept(next.next());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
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
