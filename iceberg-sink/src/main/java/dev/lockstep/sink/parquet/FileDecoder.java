package dev.lockstep.sink.parquet;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.parquet.InternalReader;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.parquet.ParquetValueReader;
import org.apache.iceberg.types.Types;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.io.ParquetDecodingException;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/**
 * Reads a file's rows by field id. {@link ColumnDecoder} takes the columns that it can, and
 * Iceberg's reader the others: those that are nested, widened or absent, or whose values have
 * another encoding.
 */
public final class FileDecoder {
  private final ParquetFileReader reader;
  private final MessageType stored;
  private final List<Types.NestedField> fields;

  private FileDecoder(ParquetFileReader reader, Schema schema) {
    this.reader = reader;
    this.stored = reader.getFileMetaData().getSchema();
    this.fields = schema.columns();
    if (!ParquetSchemaUtil.hasIds(stored)) {
      throw new ParquetDecodingException(reader.getFile() + " has no field ids");
    }
    reader.setRequestedSchema(ParquetSchemaUtil.pruneColumns(stored, schema));
  }

  /**
   * Visits the rows from the start of a row group up to a position, which need not be in the file.
   * A row is valid only during its visit, but its values last.
   */
  public static void read(
      InputFile file, Schema schema, long from, long to, Consumer<StructLike> action) {
    try (ParquetFileReader reader = ParquetStreams.open(file)) {
      FileDecoder decoder = new FileDecoder(reader, schema);
      long first = 0;
      for (int group = 0; group < reader.getRowGroups().size() && first < to; group++) {
        long rows = reader.getRowGroups().get(group).getRowCount();
        if (first >= from && rows > 0) {
          decoder.readGroup(group, first, Math.min(first + rows, to), action);
        }
        first += rows;
      }
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read " + file.location(), e);
    }
  }

  private void readGroup(int index, long from, long to, Consumer<StructLike> action)
      throws IOException {
    try (PageReadStore pages = reader.readRowGroup(index)) {
      Group group = new Group(reader.getRowGroups().get(index), pages);
      for (long position = from; position < to; ) {
        int count = group.decode((int) Math.min(ColumnDecoder.BATCH, to - position));
        for (int i = 0; i < count; i++) {
          group.moveTo(i, position++);
          action.accept(group);
        }
      }
    }
  }

  /** A row group, and the current row in it. */
  private final class Group implements StructLike {
    private final @Nullable ColumnDecoder[] decoders = new ColumnDecoder[fields.size()];
    private final Row undecoded = new Row(fields.size());

    private final int[] otherPlaces;
    private final @Nullable ParquetValueReader<StructLike> others;
    private int positionPlace = -1;
    private int index;

    Group(BlockMetaData block, PageReadStore pages) throws IOException {
      Map<Integer, ColumnChunkMetaData> flat = new HashMap<>();
      for (ColumnChunkMetaData chunk : block.getColumns()) {
        if (chunk.getPath().size() == 1 && chunk.getPrimitiveType().getId() != null) {
          flat.put(chunk.getPrimitiveType().getId().intValue(), chunk);
        }
      }
      List<Integer> left = new ArrayList<>();
      for (int i = 0; i < fields.size(); i++) {
        ColumnChunkMetaData chunk = flat.get(fields.get(i).fieldId());
        if (fields.get(i).fieldId() == MetadataColumns.ROW_POSITION.fieldId()) {
          positionPlace = i;
        } else if (chunk != null && ColumnDecoder.reads(fields.get(i), chunk)) {
          decoders[i] =
              new ColumnDecoder(
                  pages.getPageReader(stored.getColumnDescription(chunk.getPath().toArray())),
                  chunk.getPrimitiveType(),
                  fields.get(i).type());
        } else {
          left.add(i);
        }
      }
      otherPlaces = left.stream().mapToInt(Integer::intValue).toArray();
      others =
          left.isEmpty()
              ? null
              : InternalReader.create(new Schema(left.stream().map(fields::get).toList()), stored);
      if (others != null) {
        others.setPageSource(pages);
      }
    }

    /**
     * Returns how many rows it has decoded. It stops at the end of any page, so that long values
     * stay few.
     */
    int decode(int wanted) throws IOException {
      int count = wanted;
      try {
        for (ColumnDecoder decoder : decoders) {
          count = decoder == null ? count : Math.min(count, decoder.available());
        }
        for (ColumnDecoder decoder : decoders) {
          if (decoder != null) {
            decoder.decode(count);
          }
        }

      } catch (IndexOutOfBoundsException e) {
        throw new ParquetDecodingException("a page of " + reader.getFile() + " is damaged", e);
      }
      return count;
    }

    /** Goes on to the next row, which has this index among those decoded. */
    void moveTo(int next, long position) {
      index = next;
      if (positionPlace >= 0) {
        undecoded.set(positionPlace, position);
      }
      if (others != null) {
        StructLike rest = others.read(null);
        for (int i = 0; i < otherPlaces.length; i++) {
          undecoded.set(otherPlaces[i], rest.get(i, Object.class));
        }
      }
    }

    @Override
    public int size() {
      return decoders.length;
    }

    @Override
    public <T> @Nullable T get(int column, Class<T> type) {
      ColumnDecoder decoder = decoders[column];
      return decoder == null ? undecoded.get(column, type) : type.cast(decoder.value(index));
    }

    @Override
    public <T> void set(int column, @Nullable T value) {
      throw new UnsupportedOperationException("only a copy of the row can be changed");
    }
  }
}
