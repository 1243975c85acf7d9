package dev.lockstep.sink.parquet;

import java.util.Arrays;

/**
 * Parquet's hybrid of repeated and bit-packed runs, for levels and the indexes into a dictionary.
 */
final class Runs {
  private static final int GROUP = 8;

  /** A header of one byte counts this many values, and Parquet's own writer makes no longer run. */
  private static final int MOST_PACKED = 63 * GROUP;

  private final byte[] bytes;
  private final int width;
  private int at;
  private int left;
  private boolean repeats;
  private int repeated;
  private long bits;
  private int bitCount;

  /** A reader of numbers of this many bits. */
  Runs(byte[] bytes, int offset, int width) {
    this.bytes = bytes;
    this.at = offset;
    this.width = width;
  }

  /** Repeats that start within a packed run stay in it, where compression finds them. */
  static void write(int[] numbers, int count, int width, ByteVector out) {
    for (int from = 0; from < count; ) {
      int same = from + 1;
      while (same < count && numbers[same] == numbers[from]) {
        same++;
      }
      if (same == count || same - from >= 4 * GROUP) {
        writeRepeated(numbers[from], same - from, width, out);
        from = same;
      } else {
        int to = Math.min(count, from + MOST_PACKED);
        writePacked(numbers, from, to, width, out);
        from = to;
      }
    }
  }

  private static void writeRepeated(int number, int count, int width, ByteVector out) {
    int header = count << 1;
    for (; header >= 0x80; header >>>= 7) {
      out.addByte(header | 0x80);
    }
    out.addByte(header);
    for (int shift = 0; shift < width; shift += Byte.SIZE) {
      out.addByte(number >>> shift);
    }
  }

  private static void writePacked(int[] numbers, int from, int to, int width, ByteVector out) {
    int groups = (to - from + GROUP - 1) / GROUP;
    out.addByte(groups << 1 | 1);
    long pending = 0;
    int pendingBits = 0;
    for (int i = from; i < from + groups * GROUP; i++) {
      pending |= (i < to ? (long) numbers[i] : 0L) << pendingBits;
      for (pendingBits += width; pendingBits >= Byte.SIZE; pendingBits -= Byte.SIZE) {
        out.addByte((int) pending);
        pending >>>= Byte.SIZE;
      }
    }
  }

  /** Reads the next numbers into the start of an array. */
  void read(int[] numbers, int count) {
    for (int done = 0; done < count; ) {
      if (left == 0) {
        startRun();
      }
      int end = done + Math.min(left, count - done);
      if (repeats) {
        Arrays.fill(numbers, done, end, repeated);
      } else {
        unpack(numbers, done, end);
      }
      left -= end - done;
      done = end;
    }
  }

  private void startRun() {
    int header = 0;
    for (int shift = 0; ; shift += 7) {
      header |= (bytes[at] & 0x7f) << shift;
      if (bytes[at++] >= 0) {
        break;
      }
    }
    repeats = (header & 1) == 0;
    left = (header >>> 1) * (repeats ? 1 : GROUP);
    repeated = 0;
    for (int shift = 0; repeats && shift < width; shift += Byte.SIZE) {
      repeated |= (bytes[at++] & 0xff) << shift;
    }
  }

  private void unpack(int[] numbers, int from, int to) {
    long mask = (1L << width) - 1;
    for (int i = from; i < to; i++) {
      for (; bitCount < width; bitCount += Byte.SIZE) {
        bits |= (bytes[at++] & 0xffL) << bitCount;
      }
      numbers[i] = (int) (bits & mask);
      bits >>>= width;
      bitCount -= width;
    }
  }
}
