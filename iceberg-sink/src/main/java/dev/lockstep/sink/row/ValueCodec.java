package dev.lockstep.sink.row;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.core.value.Cells;
import dev.lockstep.core.value.ValueType;
import dev.lockstep.core.value.Values;
import dev.lockstep.core.value.VariantText;
import dev.lockstep.sink.parquet.Row;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.avro.util.Utf8;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.util.UUIDUtil;
import org.apache.iceberg.variants.Variant;
import org.jspecify.annotations.Nullable;

/** Lake values as bytes that are equal exactly when the values are. */
public final class ValueCodec {
  private static final ValueType FLOAT = ValueType.of(ValueType.Kind.FLOAT);
  private static final ValueType STRING = ValueType.of(ValueType.Kind.STRING);

  private static final int LARGE_BYTES = 1 << 20;

  private ByteBuffer out = ByteBuffer.allocate(64);

  public void reset() {
    out = out.capacity() > LARGE_BYTES ? ByteBuffer.allocate(64) : out.clear();
  }

  public byte[] bytes() {
    return out.array();
  }

  public int length() {
    return out.position();
  }

  public void writeLong(long value) {
    room(Long.BYTES).putLong(value);
  }

  /** Writes a value and, if its type can have one, its exact text. */
  public void write(ValueType type, Values row, int column) {
    write(type, row.value(column));
    if (type.canBeInexact()) {
      write(STRING, row.exact(column));
    }
  }

  /** Reads what {@link #write(ValueType, Values, int)} wrote. */
  public static void read(ValueType type, ByteBuffer in, Cells row, int column) {
    Object value = read(type, in);
    Object exact = type.canBeInexact() ? read(STRING, in) : null;
    row.set(column, value, exact == null ? null : exact.toString());
  }

  private void write(ValueType type, @Nullable Object value) {
    room(1 + Long.BYTES).put((byte) (value == null ? 0 : 1));
    if (value == null) {
      return;
    }
    switch (type.kind()) {
      case BOOLEAN -> out.put((byte) ((Boolean) value ? 1 : 0));
      case INT, DATE -> out.putInt((Integer) value);
      case LONG, TIMESTAMP, TIMESTAMPTZ, TIME, COMMIT_TIME -> out.putLong((Long) value);
      case FLOAT -> out.putInt(Float.floatToIntBits((Float) value));
      case DOUBLE -> out.putLong(Double.doubleToLongBits((Double) value));
      case DECIMAL, MONEY ->
          writeBytes(ByteBuffer.wrap(((BigDecimal) value).unscaledValue().toByteArray()));
      case UUID -> writeBytes(UUIDUtil.convertToByteBuffer((UUID) value));
      case VARIANT -> writeBytes(VariantText.bytes((Variant) value));
      case STRING -> writeText(value.toString());
      case BYTEA, GEOMETRY -> writeBytes(((ByteBuffer) value).duplicate());
      case VECTOR, LIST -> {
        List<?> elements = (List<?>) value;
        out.putInt(elements.size());
        elements.forEach(element -> write(element(type), element));
      }
      case STRUCT -> {
        for (int i = 0; i < type.fields().size(); i++) {
          write(type.fields().get(i).type(), ((StructLike) value).get(i, Object.class));
        }
      }
    }
  }

  private static @Nullable Object read(ValueType type, ByteBuffer in) {
    if (in.get() == 0) {
      return null;
    }
    return switch (type.kind()) {
      case BOOLEAN -> in.get() == 1;
      case INT, DATE -> in.getInt();
      case LONG, TIMESTAMP, TIMESTAMPTZ, TIME, COMMIT_TIME -> in.getLong();
      case FLOAT -> in.getFloat();
      case DOUBLE -> in.getDouble();
      case DECIMAL, MONEY -> new BigDecimal(new BigInteger(readBytes(in)), type.scale());
      case UUID -> UUIDUtil.convert(readBytes(in));
      case VARIANT -> Variant.from(ByteBuffer.wrap(readBytes(in)).order(ByteOrder.LITTLE_ENDIAN));
      case STRING -> text(readBytes(in));
      case BYTEA, GEOMETRY -> ByteBuffer.wrap(readBytes(in));
      case VECTOR, LIST -> {
        List<@Nullable Object> elements = new ArrayList<>();
        for (int left = in.getInt(); left > 0; left--) {
          elements.add(read(element(type), in));
        }
        yield elements;
      }
      case STRUCT -> {
        Row struct = new Row(type.fields().size());
        for (int i = 0; i < struct.size(); i++) {
          struct.set(i, read(type.fields().get(i).type(), in));
        }
        yield struct;
      }
    };
  }

  /** A writer takes the bytes of long text as they are, where it would copy a string. */
  private static CharSequence text(byte[] bytes) {
    return bytes.length > LARGE_BYTES ? new Utf8(bytes) : new String(bytes, UTF_8);
  }

  private static ValueType element(ValueType list) {
    return list.kind() == ValueType.Kind.VECTOR ? FLOAT : list.fields().get(0).type();
  }

  /** Long text is encoded piece by piece, first to learn its length, so as not to copy it whole. */
  private void writeText(String text) {
    if (text.length() <= LARGE_BYTES) {
      writeBytes(ByteBuffer.wrap(text.getBytes(UTF_8)));
      return;
    }
    int[] length = {0};
    encodeInPieces(text, piece -> length[0] += piece.length);
    encodeInPieces(text, room(Integer.BYTES + length[0]).putInt(length[0])::put);
  }

  private static void encodeInPieces(String text, Consumer<byte[]> action) {
    for (int start = 0; start < text.length(); ) {
      int end = Math.min(text.length(), start + LARGE_BYTES);
      if (end < text.length() && Character.isLowSurrogate(text.charAt(end))) {
        end++;
      }
      action.accept(text.substring(start, end).getBytes(UTF_8));
      start = end;
    }
  }

  private void writeBytes(ByteBuffer bytes) {
    room(Integer.BYTES + bytes.remaining()).putInt(bytes.remaining()).put(bytes);
  }

  private static byte[] readBytes(ByteBuffer in) {
    byte[] bytes = new byte[in.getInt()];
    in.get(bytes);
    return bytes;
  }

  private ByteBuffer room(int bytes) {
    if (out.remaining() < bytes) {
      out =
          ByteBuffer.allocate(
                  Math.max(out.position() + bytes + 64, out.capacity() + out.capacity() / 2))
              .put(out.flip());
    }
    return out;
  }
}
