package dev.lockstep.sink.parquet;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.parquet.bytes.BytesInput;

/** A growing array of bytes, with numbers in Parquet's order. */
final class ByteVector {
  private static final VarHandle INTS =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private byte[] bytes = new byte[64];
  private int size;

  static int intAt(byte[] array, int offset) {
    return (int) INTS.get(array, offset);
  }

  static long longAt(byte[] array, int offset) {
    return (long) LONGS.get(array, offset);
  }

  /** Files store what comes of it in their {@link KeyIndex}, so it must never change. */
  static long hash(byte[] array, int offset, int length) {
    long hash = 0;
    int next = offset;
    for (; next + Long.BYTES <= offset + length; next += Long.BYTES) {
      hash = Long.rotateLeft((hash ^ longAt(array, next)) * 0x9e3779b97f4a7c15L, 29);
    }
    for (; next < offset + length; next++) {
      hash = hash * 257 + array[next];
    }
    return hash;
  }

  /** Valid until the next addition. */
  byte[] array() {
    return bytes;
  }

  int size() {
    return size;
  }

  void truncate(int length) {
    size = length;
  }

  void addByte(int value) {
    room(1)[size++] = (byte) value;
  }

  void addInt(int value) {
    INTS.set(room(Integer.BYTES), size, value);
    size += Integer.BYTES;
  }

  void setInt(int offset, int value) {
    INTS.set(bytes, offset, value);
  }

  void addLong(long value) {
    LONGS.set(room(Long.BYTES), size, value);
    size += Long.BYTES;
  }

  void add(byte[] more, int offset, int length) {
    System.arraycopy(more, offset, room(length), size, length);
    size += length;
  }

  void add(ByteBuffer more) {
    int length = more.remaining();
    more.get(more.position(), room(length), size, length);
    size += length;
  }

  BytesInput asInput() {
    return BytesInput.from(bytes, 0, size);
  }

  private byte[] room(int more) {
    if (bytes.length - size < more) {
      bytes = Arrays.copyOf(bytes, Math.max(size + more, bytes.length + bytes.length / 2));
    }
    return bytes;
  }
}
