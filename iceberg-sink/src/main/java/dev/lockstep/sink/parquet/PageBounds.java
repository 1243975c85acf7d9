package dev.lockstep.sink.parquet;

import java.util.Arrays;
import java.util.function.IntConsumer;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.PrimitiveType;

/** Finds the lowest and the highest of a page's plain values, in the order of their type. */
final class PageBounds {
  private PageBounds() {}

  /**
   * @param page has each boolean as a byte
   */
  static void add(PrimitiveType type, ByteVector page, Statistics<?> bounds) {
    byte[] bytes = page.array();
    int end = page.size();
    if (end == 0) {
      return;
    }
    switch (type.getPrimitiveTypeName()) {
      case INT32 -> addInts(bytes, end, bounds);
      case INT64 -> addLongs(bytes, end, bounds);
      case BINARY -> addBytes(bytes, end, bounds);
      case BOOLEAN -> forEach(end, 1, at -> bounds.updateStats(bytes[at] != 0));
      case FLOAT ->
          forEach(
              end,
              Float.BYTES,
              at -> bounds.updateStats(Float.intBitsToFloat(ByteVector.intAt(bytes, at))));
      case DOUBLE ->
          forEach(
              end,
              Double.BYTES,
              at -> bounds.updateStats(Double.longBitsToDouble(ByteVector.longAt(bytes, at))));
      case FIXED_LEN_BYTE_ARRAY, INT96 ->
          forEach(
              end,
              type.getTypeLength(),
              at ->
                  bounds.updateStats(Binary.fromReusedByteArray(bytes, at, type.getTypeLength())));
    }
  }

  private static void forEach(int end, int width, IntConsumer offset) {
    for (int at = 0; at < end; at += width) {
      offset.accept(at);
    }
  }

  private static void addInts(byte[] bytes, int end, Statistics<?> bounds) {
    int lowest = Integer.MAX_VALUE;
    int highest = Integer.MIN_VALUE;
    for (int at = 0; at < end; at += Integer.BYTES) {
      int value = ByteVector.intAt(bytes, at);
      lowest = Math.min(lowest, value);
      highest = Math.max(highest, value);
    }
    bounds.updateStats(lowest);
    bounds.updateStats(highest);
  }

  private static void addLongs(byte[] bytes, int end, Statistics<?> bounds) {
    long lowest = Long.MAX_VALUE;
    long highest = Long.MIN_VALUE;
    for (int at = 0; at < end; at += Long.BYTES) {
      long value = ByteVector.longAt(bytes, at);
      lowest = Math.min(lowest, value);
      highest = Math.max(highest, value);
    }
    bounds.updateStats(lowest);
    bounds.updateStats(highest);
  }

  private static void addBytes(byte[] bytes, int end, Statistics<?> bounds) {
    int lowest = 0;
    int highest = 0;
    for (int at = 0; at < end; at = after(bytes, at)) {
      if (compare(bytes, at, lowest) < 0) {
        lowest = at;
      } else if (compare(bytes, at, highest) > 0) {
        highest = at;
      }
    }
    for (int at : new int[] {lowest, highest}) {
      bounds.updateStats(
          Binary.fromReusedByteArray(bytes, at + Integer.BYTES, ByteVector.intAt(bytes, at)));
    }
  }

  private static int compare(byte[] bytes, int one, int other) {
    return Arrays.compareUnsigned(
        bytes,
        one + Integer.BYTES,
        after(bytes, one),
        bytes,
        other + Integer.BYTES,
        after(bytes, other));
  }

  private static int after(byte[] bytes, int value) {
    return value + Integer.BYTES + ByteVector.intAt(bytes, value);
  }
}
