package dev.lockstep.sink.row;

import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.value.Values;
import dev.lockstep.sink.lake.InitialDefaults;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.RowGroup;
import dev.lockstep.sink.lake.TargetSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Reads chosen columns of a target's files. It is itself the current row. */
public final class TargetCursor implements Values {
  private final Schema schema;
  private final int[] exact;
  private final int exactPosition;
  private final int leafPosition;
  private final int rowPosition;
  private StructLike row = ChangeCursor.NO_ROW;

  public TargetCursor(List<Column> columns, Shape shape, int number) {
    Shape.Version version = shape.version(number);
    List<Types.NestedField> fields = new ArrayList<>(TargetSchema.of(columns, version).columns());
    exact = exactIndexes(columns);
    exactPosition = columns.size();
    leafPosition = version.hasLeaf() ? fields.size() - 1 : -1;
    rowPosition = fields.size();
    fields.add(MetadataColumns.ROW_POSITION);
    schema = InitialDefaults.forReading(new Schema(fields), shape);
  }

  /** For each column, its index within {@code _exact}, or -1. */
  static int[] exactIndexes(List<Column> columns) {
    int[] indexes = new int[columns.size()];
    int next = 0;
    for (int i = 0; i < indexes.length; i++) {
      indexes[i] = columns.get(i).type().canBeInexact() ? next++ : -1;
    }
    return indexes;
  }

  /** Visits the rows of a file that are not at a dead position. */
  public void read(FileIO io, DataFile file, RoaringBitmap dead, Consumer<TargetCursor> action) {
    readGroup(
        io,
        file,
        null,
        any -> {
          if (!dead.contains(position())) {
            action.accept(this);
          }
        });
  }

  /** Visits the rows of one group, or all rows if that is null, whether dead or not. */
  public void readGroup(
      FileIO io, DataFile file, @Nullable RowGroup group, Consumer<TargetCursor> action) {
    ParquetFiles.scan(
        io,
        file,
        schema,
        group,
        next -> {
          row = next;
          action.accept(this);
          row = ChangeCursor.NO_ROW;
        });
  }

  /** The row's place in its file. */
  public int position() {
    return Math.toIntExact(row.get(rowPosition, Long.class));
  }

  @Override
  public @Nullable Object value(int column) {
    return row.get(column, Object.class);
  }

  @Override
  public @Nullable String exact(int column) {
    StructLike texts = exact[column] < 0 ? null : row.get(exactPosition, StructLike.class);
    return texts == null ? null : texts.get(exact[column], String.class);
  }

  @Override
  public long leaf() {
    Long leaf = leafPosition < 0 ? null : row.get(leafPosition, Long.class);
    return leaf == null ? 0 : leaf;
  }
}
