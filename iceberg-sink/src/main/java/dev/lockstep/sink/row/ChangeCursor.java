package dev.lockstep.sink.row;

import dev.lockstep.core.state.Column;
import dev.lockstep.core.value.Values;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.RowGroup;
import dev.lockstep.sink.parquet.Row;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Reads chosen columns of changelog files. It is itself the current row. */
public final class ChangeCursor implements Values {
  private static final List<Types.NestedField> OWN =
      List.of(
          ChangelogSchema.BATCH,
          ChangelogSchema.SEQUENCE,
          ChangelogSchema.OPERATION,
          ChangelogSchema.XID,
          ChangelogSchema.VERSION,
          ChangelogSchema.LEAF,
          ChangelogSchema.UNCHANGED);

  /** Takes the place of a row after its visit, since that may be large. */
  static final StructLike NO_ROW = new Row(0);

  private final Schema schema;
  private final int[] values;
  private final int[] exact;
  private StructLike row = NO_ROW;
  private int position;

  public ChangeCursor(List<Column> columns) {
    this(columns, List.of());
  }

  /** A cursor that also reads {@link #commitTime}, which an apply has no use for. */
  public static ChangeCursor withCommitTimes(List<Column> columns) {
    return new ChangeCursor(columns, List.of(ChangelogSchema.COMMIT_TIME));
  }

  private ChangeCursor(List<Column> columns, List<Types.NestedField> more) {
    List<Types.NestedField> all = ChangelogSchema.of(columns).columns();
    schema =
        new Schema(
            Stream.of(OWN, more, all.subList(ChangelogSchema.OWN.size(), all.size()))
                .flatMap(List::stream)
                .toList());
    values = new int[columns.size()];
    exact = new int[columns.size()];
    int next = OWN.size() + more.size();
    for (int i = 0; i < values.length; i++) {
      values[i] = next++;
      exact[i] = columns.get(i).type().canBeInexact() ? next++ : -1;
    }
  }

  public void read(FileIO io, DataFile file, Consumer<ChangeCursor> action) {
    readGroup(io, file, null, action);
  }

  /** Visits the rows of one group, or all rows if that is null. */
  public void readGroup(
      FileIO io, DataFile file, @Nullable RowGroup group, Consumer<ChangeCursor> action) {
    position = group == null ? -1 : group.firstRow() - 1;
    ParquetFiles.scan(
        io,
        file,
        schema,
        group,
        next -> {
          row = next;
          position++;
          action.accept(this);
          row = NO_ROW;
        });
  }

  /** The row's place in its file. */
  public int position() {
    return position;
  }

  public long batch() {
    return row.get(0, Long.class);
  }

  public long sequence() {
    return row.get(1, Long.class);
  }

  public boolean isInsert() {
    return ChangelogSchema.INSERT.equals(row.get(2, String.class));
  }

  public boolean isDelete() {
    return ChangelogSchema.DELETE.equals(row.get(2, String.class));
  }

  public boolean isTruncate() {
    return ChangelogSchema.TRUNCATE.equals(row.get(2, String.class));
  }

  /** In microseconds. */
  public long commitTime() {
    return row.get(OWN.size(), Long.class);
  }

  public long xid() {
    return row.get(3, Long.class);
  }

  public int version() {
    return row.get(4, Integer.class);
  }

  @Override
  public long leaf() {
    Long leaf = row.get(5, Long.class);
    return leaf == null ? 0 : leaf;
  }

  /** The attribute numbers, with commas, of the values that the row lacks. */
  public @Nullable String unchanged() {
    return row.get(6, String.class);
  }

  @Override
  public @Nullable Object value(int column) {
    return row.get(values[column], Object.class);
  }

  @Override
  public @Nullable String exact(int column) {
    return exact[column] < 0 ? null : row.get(exact[column], String.class);
  }
}
