package dev.lockstep.sink.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.iceberg.io.IOUtil;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.io.ParquetDecodingException;
import org.roaringbitmap.RoaringBitmap;

/**
 * Tells the rows of a file that may have a key, without reading the others. Bounds cannot, where
 * keys are random: each file, and each page, spans them all.
 *
 * <p>It lies in the Parquet file after the last row group, where no reader looks, so it needs no
 * file of its own and goes when the rows do. The footer gives its place. All its numbers are 32
 * bits:
 *
 * <pre>
 * magic | for each bucket and one more, its first entry | for each row, an entry
 * </pre>
 *
 * <p>A key's hash picks a bucket by its highest bits. An entry is the hash's next bits, and then
 * the row's position. So the index takes four bytes a row, and names one wrong row in 2^28.
 */
public final class KeyIndex {
  /** A smaller file is read faster than searched. */
  public static final int FEWEST_ROWS = 2048;

  /** Its writer holds up to ten bytes for each, outside the memory budget. */
  public static final int MOST_ROWS = 4_000_000;

  /** Version 1. The value is the offset, a colon, and the key's field ids. */
  static final String FOOTER_KEY = "lockstep.key-index.1";

  private static final int MAGIC = 0x314b534c;
  private static final int BUCKET_ROW_BITS = 4;

  private static final int WINDOW_BYTES = 64 << 10;

  private final int rows;
  private final int positionBits;
  private final int bucketBits;

  private KeyIndex(int rows) {
    this.rows = rows;
    this.positionBits = BytesUtils.getWidthFromMaxInt(rows - 1);
    this.bucketBits = positionBits - BUCKET_ROW_BITS;
  }

  /**
   * What a column adds to its key's hash, which is the sum of these. An int counts as the same
   * long.
   */
  public static int hash(int field, Object value) {
    if (value instanceof Number number) {
      return hash(field, number.longValue());
    }
    ByteBuffer bytes =
        value instanceof ByteBuffer binary
            ? binary
            : ByteBuffer.wrap(value.toString().getBytes(UTF_8));
    ByteVector plain = new ByteVector();
    plain.addInt(bytes.remaining());
    plain.add(bytes);
    return hash(field, ByteVector.hash(plain.array(), 0, plain.size()));
  }

  static int hash(int field, long value) {
    long mixed = (value + field) * 0xbf58476d1ce4e5b9L;
    return (int) (((mixed ^ (mixed >>> 31)) * 0x94d049bb133111ebL) >>> Integer.SIZE);
  }

  /** Returns what the footer has to say. */
  static String write(int[] hashes, int rows, Set<Integer> fields, PositionOutputStream out)
      throws IOException {
    KeyIndex index = new KeyIndex(rows);
    int[] next = new int[index.buckets() + 1];
    for (int row = 0; row < rows; row++) {
      next[index.bucket(hashes[row]) + 1]++;
    }
    ByteBuffer stored = ByteBuffer.allocate(index.bytes()).putInt(MAGIC).putInt(0);
    for (int bucket = 1; bucket < next.length; bucket++) {
      next[bucket] += next[bucket - 1];
      stored.putInt(next[bucket]);
    }
    for (int row = 0; row < rows; row++) {
      stored.putInt(
          index.entryOffset(next[index.bucket(hashes[row])]++), index.tag(hashes[row]) | row);
    }
    String place = out.getPos() + ":" + new TreeSet<>(fields);
    out.write(stored.array());
    return place;
  }

  /**
   * The rows that may have a key with one of these hashes, if the file has an index of these
   * fields.
   */
  public static Optional<RoaringBitmap> find(InputFile file, Set<Integer> fields, int[] hashes) {
    try (ParquetFileReader reader = ParquetStreams.open(file)) {
      String place = reader.getFileMetaData().getKeyValueMetaData().getOrDefault(FOOTER_KEY, "");
      if (!place.endsWith(":" + new TreeSet<>(fields))) {
        return Optional.empty();
      }
      long offset = Long.parseLong(place.substring(0, place.indexOf(':')));
      KeyIndex index = new KeyIndex(Math.toIntExact(reader.getRecordCount()));
      try (SeekableInputStream stream = file.newStream()) {
        return offset + index.bytes() < file.getLength()
            ? index.find(new Window(stream, offset, index.bytes()), hashes)
            : Optional.empty();
      }
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read " + file.location(), e);
    } catch (IndexOutOfBoundsException | IllegalArgumentException e) {
      throw new ParquetDecodingException("the key index of " + file.location() + " is damaged", e);
    }
  }

  /** A tool that rewrote the file may have kept the footer's entry, and not the index. */
  private Optional<RoaringBitmap> find(Window stored, int[] hashes) throws IOException {
    if (stored.intAt(0) != MAGIC) {
      return Optional.empty();
    }
    // In the order of their buckets, so that the stream only moves forward.
    int[] sorted =
        IntStream.of(hashes)
            .mapToLong(Integer::toUnsignedLong)
            .sorted()
            .mapToInt(hash -> (int) hash)
            .toArray();
    int[] firsts = new int[sorted.length];
    int[] ends = new int[sorted.length];
    for (int i = 0; i < sorted.length; i++) {
      firsts[i] = stored.intAt(Integer.BYTES * (1 + bucket(sorted[i])));
      ends[i] = stored.intAt(Integer.BYTES * (2 + bucket(sorted[i])));
    }
    RoaringBitmap found = new RoaringBitmap();
    int positions = (1 << positionBits) - 1;
    for (int i = 0; i < sorted.length; i++) {
      for (int next = firsts[i]; next < ends[i]; next++) {
        int entry = stored.intAt(entryOffset(next));
        if ((entry & ~positions) == tag(sorted[i])) {
          found.add(entry & positions);
        }
      }
    }
    return Optional.of(found);
  }

  private int buckets() {
    return 1 << bucketBits;
  }

  private int bucket(int hash) {
    return hash >>> (Integer.SIZE - bucketBits);
  }

  private int tag(int hash) {
    return hash << bucketBits >>> positionBits << positionBits;
  }

  private int entryOffset(int entry) {
    return Integer.BYTES * (2 + buckets() + entry);
  }

  private int bytes() {
    return entryOffset(rows);
  }

  /** The part of the stored index that was read last. */
  private static final class Window {
    private final SeekableInputStream stream;
    private final long start;
    private final int length;
    private final ByteBuffer bytes = ByteBuffer.allocate(WINDOW_BYTES).limit(0);
    private int from;

    Window(SeekableInputStream stream, long start, int length) {
      this.stream = stream;
      this.start = start;
      this.length = length;
    }

    int intAt(int offset) throws IOException {
      Objects.checkFromIndexSize(offset, Integer.BYTES, length);
      if (offset < from || offset + Integer.BYTES > from + bytes.limit()) {
        from = offset;
        bytes.limit(Math.min(WINDOW_BYTES, length - from));
        stream.seek(start + from);
        IOUtil.readFully(stream, bytes.array(), 0, bytes.limit());
      }
      return bytes.getInt(offset - from);
    }
  }
}
