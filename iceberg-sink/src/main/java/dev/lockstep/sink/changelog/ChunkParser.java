package dev.lockstep.sink.changelog;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.core.state.ChangeKind;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.value.MaskKey;
import dev.lockstep.core.value.ValueParser;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.parquet.Row;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.avro.util.Utf8;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Turns a chunk into changelog rows. */
final class ChunkParser {
  private static final int OWN = ChangelogSchema.OWN.size();
  private static final Utf8 INSERT = new Utf8(ChangelogSchema.INSERT);
  private static final Utf8 DELETE = new Utf8(ChangelogSchema.DELETE);
  private static final int NULL = -1;
  private static final int UNCHANGED = -2;

  /** Takes rows, which are valid only during the call. */
  interface Sink {
    /**
     * @param incomplete whether the row is half of an update that lacks an unchanged value
     */
    void accept(Row row, boolean incomplete);
  }

  private final Chunk.Header header;
  private final byte[] bytes;
  private final ByteBuffer input;
  private final int[] fields;
  private final ValueParser[] parsers;
  private final int[] positions;
  private final boolean[] hasExact;
  private final boolean[] inKey;
  private final Tuple before;
  private final Tuple after;
  private final Row row;

  ChunkParser(Chunk chunk, MaskKey maskKey) {
    header = chunk.header();
    bytes = chunk.changes();
    input = ByteBuffer.wrap(bytes);
    fields = header.fields().stream().mapToInt(Integer::intValue).toArray();
    int count = header.columns().size();
    parsers = new ValueParser[count];
    positions = new int[count];
    hasExact = new boolean[count];
    inKey = new boolean[count];
    int position = OWN;
    for (int i = 0; i < count; i++) {
      Column column = header.columns().get(i);
      parsers[i] = ValueParser.of(column.type(), maskKey);
      positions[i] = position;
      hasExact[i] = column.type().canBeInexact();
      inKey[i] = header.key().contains(column.number());
      position += hasExact[i] ? 2 : 1;
    }
    before = new Tuple(count);
    after = new Tuple(count);
    row = new Row(position);
    set(ChangelogSchema.BATCH, header.batch());
    set(ChangelogSchema.VERSION, header.version());
    set(ChangelogSchema.LEAF, header.leaf() == 0 ? null : header.leaf());
  }

  void parse(Sink sink) {
    while (input.hasRemaining()) {
      byte kind = input.get();
      long sequence = input.getLong();
      set(ChangelogSchema.COMMIT_LSN, input.getLong());
      set(ChangelogSchema.COMMIT_TIME, input.getLong());
      set(ChangelogSchema.XID, Integer.toUnsignedLong(input.getInt()));
      set(ChangelogSchema.UPDATE, kind == ChangeKind.UPDATE || kind == ChangeKind.RELOAD);
      switch (kind) {
        case ChangeKind.INSERT ->
            sink.accept(row(sequence, INSERT, true, after.read(), false), false);
        case ChangeKind.DELETE ->
            sink.accept(row(sequence, DELETE, before.read().isWhole(), before, false), false);
        case ChangeKind.UPDATE -> update(sequence, sink);
        case ChangeKind.TRUNCATE, ChangeKind.COPY ->
            sink.accept(
                row(sequence, String.valueOf((char) kind), false, before.clear(), false), false);
        case ChangeKind.RELOAD ->
            sink.accept(row(sequence, ChangelogSchema.COPY, false, before.clear(), false), false);
        default -> throw new IllegalArgumentException("unknown kind of change " + kind);
      }
    }
  }

  private void update(long sequence, Sink sink) {
    boolean hasBefore = bytes[input.position()] != 'N';
    if (hasBefore) {
      before.read();
    } else {
      before.clear();
    }
    after.read();
    String lacking = null;
    for (int i = 0; i < parsers.length; i++) {
      if (after.lengths[i] == UNCHANGED && before.lengths[i] >= 0) {
        after.offsets[i] = before.offsets[i];
        after.lengths[i] = before.lengths[i];
      } else if (after.lengths[i] == UNCHANGED) {
        int number = header.columns().get(i).number();
        lacking = lacking == null ? Integer.toString(number) : lacking + "," + number;
      }
    }
    // Without an old tuple the key did not change, and the new one has it.
    sink.accept(
        row(sequence, DELETE, before.isWhole(), hasBefore ? before : after, !hasBefore),
        lacking != null);
    row(sequence + 1, INSERT, true, after, false);
    set(ChangelogSchema.UNCHANGED, lacking);
    sink.accept(row, lacking != null);
  }

  private Row row(
      long sequence, CharSequence operation, boolean whole, Tuple tuple, boolean keyOnly) {
    set(ChangelogSchema.SEQUENCE, sequence);
    set(ChangelogSchema.OPERATION, operation);
    set(ChangelogSchema.WHOLE, whole);
    set(ChangelogSchema.UNCHANGED, null);
    for (int i = 0; i < parsers.length; i++) {
      int length = keyOnly && !inKey[i] ? NULL : tuple.lengths[i];
      row.set(positions[i], length < 0 ? null : parsers[i].parse(bytes, tuple.offsets[i], length));
      if (hasExact[i]) {
        boolean inexact = length >= 0 && parsers[i].inexact();
        row.set(
            positions[i] + 1, inexact ? new String(bytes, tuple.offsets[i], length, UTF_8) : null);
      }
    }
    return row;
  }

  private void set(Types.NestedField field, @Nullable Object value) {
    row.set(field.fieldId() - 1, value);
  }

  /** Where each column's text lies in the chunk. */
  private final class Tuple {
    final int[] offsets;
    final int[] lengths;
    byte tag;

    Tuple(int columns) {
      offsets = new int[columns];
      lengths = new int[columns];
    }

    boolean isWhole() {
      return tag == 'O';
    }

    Tuple clear() {
      tag = 0;
      Arrays.fill(lengths, NULL);
      return this;
    }

    Tuple read() {
      tag = input.get();
      int count = input.getShort();
      if ((tag != 'N' && tag != 'K' && tag != 'O') || count != fields.length) {
        throw new IllegalArgumentException("a tuple does not match its relation");
      }
      for (int column : fields) {
        byte form = input.get();
        int length =
            switch (form) {
              case 't' -> input.getInt();
              case 'u' -> UNCHANGED;
              default -> NULL;
            };
        if (form == 't' ? length < 0 || length > input.remaining() : form != 'u' && form != 'n') {
          throw new IllegalArgumentException("a tuple has a malformed field");
        }
        if (column >= 0) {
          offsets[column] = input.position();
          lengths[column] = length;
        }
        input.position(input.position() + Math.max(0, length));
      }
      return this;
    }
  }
}
