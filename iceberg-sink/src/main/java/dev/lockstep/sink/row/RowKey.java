package dev.lockstep.sink.row;

import dev.lockstep.core.state.Column;
import dev.lockstep.core.value.ValueType;
import dev.lockstep.core.value.Values;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.List;

/**
 * What identifies a row, as at most 56 bytes: the exact values of its key, or of all its columns,
 * and their SHA-256 when they are longer. One instance is reused for row after row.
 */
public final class RowKey {
  /** A {@code uuid} fits, with a number beside it. */
  public static final int MOST_BYTES = 56;

  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final int LONG_BYTES = 1 << 20;

  private final ValueType[] types;
  private final boolean withLeaf;
  private final ValueCodec codec = new ValueCodec();
  private final MessageDigest digest;
  private final byte[] restored = new byte[MOST_BYTES];
  private byte[] bytes = new byte[0];
  private int length;

  /**
   * @param columns the first columns of the rows that it will be given
   * @param withLeaf whether equal rows of two partitions are different rows
   */
  public RowKey(List<Column> columns, boolean withLeaf) {
    this.types = columns.stream().map(Column::type).toArray(ValueType[]::new);
    this.withLeaf = withLeaf;
    try {
      this.digest = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every Java has SHA-256", e);
    }
  }

  /** Becomes the key of this row. */
  public RowKey of(Values row) {
    codec.reset();
    if (withLeaf) {
      codec.writeLong(row.leaf());
    }
    boolean digested = false;
    for (int i = 0; i < types.length; i++) {
      codec.write(types[i], row, i);
      // A long value is digested at once, so that the next does not make the buffer grow again.
      if (codec.length() > LONG_BYTES) {
        digest.update(codec.bytes(), 0, codec.length());
        codec.reset();
        digested = true;
      }
    }
    bytes = codec.bytes();
    length = codec.length();
    if (digested || length > MOST_BYTES) {
      digest.update(bytes, 0, length);
      bytes = digest.digest();
      length = bytes.length;
    }
    return this;
  }

  /** Becomes a key whose bytes were stored. */
  public RowKey of(byte[] stored, int offset, int storedLength) {
    System.arraycopy(stored, offset, restored, 0, storedLength);
    bytes = restored;
    length = storedLength;
    return this;
  }

  public byte[] bytes() {
    return bytes;
  }

  public int length() {
    return length;
  }

  /** A hash of which every bit is usable. */
  public long hash() {
    long hash = length * 0x9e3779b97f4a7c15L;
    int next = 0;
    for (; next + Long.BYTES <= length; next += Long.BYTES) {
      hash = (hash ^ (long) WORDS.get(bytes, next)) * 0xbf58476d1ce4e5b9L;
      hash = (hash ^ (hash >>> 32)) * 0x94d049bb133111ebL;
      hash ^= hash >>> 29;
    }
    for (; next < length; next++) {
      hash = (hash ^ (bytes[next] & 0xff)) * 0x100000001b3L;
    }
    hash = (hash ^ (hash >>> 32)) * 0x9e3779b97f4a7c15L;
    return hash ^ (hash >>> 29);
  }

  /** A copy that can be a key of a map. */
  public ByteBuffer freeze() {
    return ByteBuffer.wrap(Arrays.copyOf(bytes, length));
  }
}
