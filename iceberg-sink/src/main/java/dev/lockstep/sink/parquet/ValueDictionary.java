package dev.lockstep.sink.parquet;

import java.util.Arrays;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DictionaryPage;

/**
 * The distinct values of one column in a row group, for as long as that is the shorter way to store
 * it.
 */
final class ValueDictionary {
  private static final int MOST_BYTES = 256 << 10;

  /** If nearly all of the first values differ, the others are not looked at. */
  private static final int SAMPLE = 1024;

  private static final long MIX = 0x9e3779b97f4a7c15L;

  private final int width;
  private final ByteVector values = new ByteVector();

  /** For each entry, its value if that is a number, and else a hash of it. */
  private long[] tags = new long[16];

  private int[] offsets = new int[16];

  /** A hash table of one more than an entry's index. */
  private int[] slots = new int[32];

  private int size;
  private int usedSize;
  private int usedBytes;
  private boolean givenUp;

  /**
   * @param width of a number, or 0 for values that have their length before them
   */
  ValueDictionary(int width) {
    this.width = width;
  }

  /**
   * Finds the index of each of a page's plain values. Once this has returned false, it always does.
   */
  boolean index(byte[] page, int count, int[] indexes) {
    long lastTag = 0;
    int last = -1;
    for (int i = 0, at = 0; i < count && !givenUp; i++) {
      int length = width > 0 ? width : Integer.BYTES + ByteVector.intAt(page, at);
      long tag = tag(page, at, length);
      if (last < 0 || tag != lastTag || !isEntry(last, page, at, length)) {
        last = findOrAdd(tag, page, at, length);
        lastTag = tag;
        givenUp =
            values.size() > MOST_BYTES || (usedSize == 0 && i == SAMPLE && size > SAMPLE - 32);
      }
      indexes[i] = last;
      at += length;
    }
    givenUp |= usedSize == 0 && size >= count * 3 / 4;
    if (!givenUp) {
      usedSize = size;
      usedBytes = values.size();
    }
    return !givenUp;
  }

  int indexBits() {
    return BytesUtils.getWidthFromMaxInt(size - 1);
  }

  long bytes() {
    return values.size() + 20L * size;
  }

  /** The entries that some page uses, if there are any. */
  @SuppressWarnings("deprecation") // It is what Parquet writes beside pages of version 1.
  Optional<DictionaryPage> page() {
    return usedSize == 0
        ? Optional.empty()
        : Optional.of(
            new DictionaryPage(
                BytesInput.from(values.array(), 0, usedBytes),
                usedSize,
                Encoding.PLAIN_DICTIONARY));
  }

  private long tag(byte[] page, int at, int length) {
    if (width > 0) {
      return width == Long.BYTES ? ByteVector.longAt(page, at) : ByteVector.intAt(page, at);
    }
    return ByteVector.hash(page, at, length);
  }

  /** For an entry whose tag is equal. The lengths are compared first, as they come first. */
  private boolean isEntry(int entry, byte[] page, int at, int length) {
    int offset = offsets[entry];
    return width > 0
        || Arrays.equals(
            values.array(),
            offset,
            Math.min(values.size(), offset + length),
            page,
            at,
            at + length);
  }

  private int findOrAdd(long tag, byte[] page, int at, int length) {
    for (int slot = firstSlot(tag); slots[slot] != 0; slot = nextSlot(slot)) {
      int entry = slots[slot] - 1;
      if (tags[entry] == tag && isEntry(entry, page, at, length)) {
        return entry;
      }
    }
    if (size == tags.length) {
      tags = Arrays.copyOf(tags, 2 * size);
      offsets = Arrays.copyOf(offsets, 2 * size);
      slots = new int[4 * size];
      IntStream.range(0, size).forEach(this::link);
    }
    tags[size] = tag;
    offsets[size] = values.size();
    values.add(page, at, length);
    link(size);
    return size++;
  }

  private void link(int entry) {
    int slot = firstSlot(tags[entry]);
    while (slots[slot] != 0) {
      slot = nextSlot(slot);
    }
    slots[slot] = entry + 1;
  }

  private int firstSlot(long tag) {
    return (int) (((tag ^ (tag >>> 32)) * MIX) >>> 40) & (slots.length - 1);
  }

  private int nextSlot(int slot) {
    return (slot + 1) & (slots.length - 1);
  }
}
