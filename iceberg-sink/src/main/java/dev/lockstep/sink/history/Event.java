package dev.lockstep.sink.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.sink.spill.Sorter;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.apache.iceberg.io.CloseableIterable;

/**
 * One step in the life of a key. They are sorted by key and then by their order.
 *
 * @param order a change's number; {@link #STORED} comes before all, and {@link #FINAL} after
 * @param time in microseconds: of its commit, or since when a stored row has been current
 * @param values the row as {@link ValueCodec} writes it, or none for a delete
 * @param unchanged the attribute numbers, with commas, of the values that it lacks
 * @param file with {@code position}, where a stored row is
 */
@SuppressWarnings(
    "ArrayRecordComponent") // Events are sorted and read, and never compared as equal.
record Event(
    byte[] key,
    long order,
    long time,
    long leaf,
    byte[] values,
    String unchanged,
    int file,
    int position) {
  /** A current row of the history. */
  static final long STORED = Long.MIN_VALUE;

  /** A row of the target. */
  static final long FINAL = Long.MAX_VALUE;

  static final Comparator<Event> ORDER =
      Comparator.comparing(Event::key, Arrays::compare).thenComparingLong(Event::order);

  static final Sorter.Format<Event> FORMAT = new Format();

  private static final class Format implements Sorter.Format<Event> {
    private static final int OVERHEAD = 128;

    @Override
    public long weight(Event event) {
      return (long) OVERHEAD + event.key.length + event.values.length + event.unchanged.length();
    }

    @Override
    public byte[] write(List<Event> piece) {
      ByteBuffer out =
          ByteBuffer.allocate(Math.toIntExact(piece.stream().mapToLong(this::weight).sum()));
      for (Event event : piece) {
        put(out, event.key).putLong(event.order).putLong(event.time).putLong(event.leaf);
        put(put(out, event.values), event.unchanged.getBytes(UTF_8))
            .putInt(event.file)
            .putInt(event.position);
      }
      return Arrays.copyOf(out.array(), out.position());
    }

    @Override
    public CloseableIterable<Event> read(byte[] piece) {
      ByteBuffer in = ByteBuffer.wrap(piece);
      List<Event> events = new ArrayList<>();
      while (in.hasRemaining()) {
        events.add(
            new Event(
                take(in),
                in.getLong(),
                in.getLong(),
                in.getLong(),
                take(in),
                new String(take(in), UTF_8),
                in.getInt(),
                in.getInt()));
      }
      return CloseableIterable.withNoopClose(events);
    }

    private static ByteBuffer put(ByteBuffer out, byte[] bytes) {
      return out.putInt(bytes.length).put(bytes);
    }

    private static byte[] take(ByteBuffer in) {
      byte[] bytes = new byte[in.getInt()];
      in.get(bytes);
      return bytes;
    }
  }
}
