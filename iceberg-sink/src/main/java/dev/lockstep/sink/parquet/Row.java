package dev.lockstep.sink.parquet;

import java.util.Arrays;
import org.apache.iceberg.StructLike;
import org.jspecify.annotations.Nullable;

/** A row in the form that Iceberg's writers take. */
public final class Row implements StructLike {
  private final @Nullable Object[] values;

  public Row(int size) {
    this.values = new Object[size];
  }

  public static Row of(@Nullable Object... values) {
    Row row = new Row(values.length);
    System.arraycopy(values, 0, row.values, 0, values.length);
    return row;
  }

  public static Row copyOf(StructLike other) {
    Row row = new Row(other.size());
    Arrays.setAll(row.values, position -> other.get(position, Object.class));
    return row;
  }

  @Override
  public int size() {
    return values.length;
  }

  @Override
  public <T> @Nullable T get(int position, Class<T> type) {
    return type.cast(values[position]);
  }

  @Override
  public <T> void set(int position, @Nullable T value) {
    values[position] = value;
  }
}
