package dev.lockstep.sink.history;

import dev.lockstep.core.state.Column;
import dev.lockstep.core.value.Cells;
import dev.lockstep.core.value.Values;
import dev.lockstep.sink.row.ValueCodec;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** Rows as bytes that are equal exactly when the rows are. */
final class RowBytes {
  static final byte[] NO_ROW = {};

  private final List<Column> columns;
  private final ValueCodec codec = new ValueCodec();

  RowBytes(List<Column> columns) {
    this.columns = columns;
  }

  byte[] of(Values row) {
    codec.reset();
    for (int i = 0; i < columns.size(); i++) {
      codec.write(columns.get(i).type(), row, i);
    }
    return Arrays.copyOf(codec.bytes(), codec.length());
  }

  /** Has room for a history's two columns after the others. */
  Cells read(byte[] bytes) {
    Cells row = new Cells(columns.size() + 2);
    ByteBuffer in = ByteBuffer.wrap(bytes);
    for (int i = 0; i < columns.size(); i++) {
      ValueCodec.read(columns.get(i).type(), in, row, i);
    }
    return row;
  }

  /** A row that lacks unchanged values, with those of the version before it. */
  byte[] completed(Event update, byte[] before) {
    List<String> lacking = List.of(update.unchanged().split(","));
    Cells row = read(update.values());
    Cells earlier = read(before);
    for (int i = 0; i < columns.size(); i++) {
      if (lacking.contains(Integer.toString(columns.get(i).number()))) {
        row.set(i, earlier.value(i), earlier.exact(i));
      }
    }
    return of(row);
  }

  int width() {
    return columns.size();
  }
}
