package dev.lockstep.sink.apply;

import dev.lockstep.core.runtime.MemoryBudget;
import dev.lockstep.sink.part.Scratch;
import dev.lockstep.sink.row.RowKey;
import dev.lockstep.sink.spill.SpillFile;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;

/**
 * A temporary file in the lake with the keys of rows, in buckets by their hash. Equal keys are in
 * the same bucket of every file, so each bucket can be matched by itself, on any worker.
 *
 * @param offsets where each bucket starts, and the last one ends
 * @param count how many keys the whole file has
 */
record KeyFile(String location, List<Long> offsets, long count) {
  private static final int LONGEST_ENTRY = RowKey.MOST_BYTES + 3 * Long.BYTES;
  private static final int SMALLEST_BLOCK = 4 * LONGEST_ENTRY;
  private static final int LARGEST_BLOCK = 256 << 10;

  /** Writes the keys that {@code source} gives. They wait on the local disk until it is done. */
  static KeyFile write(
      FileIO io, Scratch scratch, int buckets, long bufferBytes, Consumer<KeyVisitor> source) {
    try (MemoryBudget.Share share = MemoryBudget.PROCESS.share();
        SpillFile disk = new SpillFile()) {
      long blockBytes = Math.min(bufferBytes, share.bytes()) / buckets;
      int size = (int) Math.max(SMALLEST_BLOCK, Math.min(LARGEST_BLOCK, blockBytes));
      List<Bucket> all = Stream.generate(() -> new Bucket(disk, size)).limit(buckets).toList();
      source.accept(
          (key, sequence, file, position) ->
              all.get((int) ((key.hash() >>> 32) % buckets)).visit(key, sequence, file, position));
      OutputFile file = scratch.newFile(io);
      List<Long> offsets = new ArrayList<>(List.of(0L));
      try (PositionOutputStream out = file.create()) {
        for (Bucket bucket : all) {
          bucket.copyTo(out);
          offsets.add(out.getPos());
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      return new KeyFile(
          file.location(), offsets, all.stream().mapToLong(bucket -> bucket.count).sum());
    }
  }

  int buckets() {
    return offsets.size() - 1;
  }

  long bytes(int bucket) {
    return offsets.get(bucket + 1) - offsets.get(bucket);
  }

  /** Only these neighbouring buckets, numbered from 0. */
  KeyFile only(int first, int number) {
    return new KeyFile(location, List.copyOf(offsets.subList(first, first + number + 1)), count);
  }

  void read(FileIO io, KeyVisitor visitor) {
    long left = offsets.get(buckets()) - offsets.get(0);
    if (left == 0) {
      return;
    }
    RowKey key = new RowKey(List.of(), false);
    byte[] block = new byte[LARGEST_BLOCK];
    try (SeekableInputStream stream = io.newInputFile(location).newStream()) {
      stream.seek(offsets.get(0));
      DataInputStream in = new DataInputStream(stream);
      while (left > 0) {
        int length = in.readInt();
        in.readFully(block, 0, length);
        left -= Integer.BYTES + length;
        for (ByteBuffer entries = ByteBuffer.wrap(block, 0, length); entries.hasRemaining(); ) {
          int keyLength = entries.get();
          key.of(block, entries.position(), keyLength);
          entries.position(entries.position() + keyLength);
          visitor.visit(key, number(entries), (int) number(entries), (int) number(entries));
        }
      }
    } catch (IOException | NotFoundException e) {
      throw Scratch.unreadable(location, e);
    }
  }

  /** Numbers take seven bits of each byte, and the eighth says that another byte follows. */
  private static long number(ByteBuffer in) {
    long number = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = in.get();
      number |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return number;
      }
    }
  }

  /** A series of blocks, each with its length and then whole entries. */
  private static final class Bucket implements KeyVisitor {
    private final SpillFile disk;
    private final byte[] bytes;
    private final ByteBuffer block;
    private final List<Long> spilled = new ArrayList<>();
    private long count;

    Bucket(SpillFile disk, int size) {
      this.disk = disk;
      this.bytes = new byte[size];
      this.block = ByteBuffer.wrap(bytes).position(Integer.BYTES);
    }

    @Override
    public void visit(RowKey key, long sequence, int file, int position) {
      if (block.remaining() < LONGEST_ENTRY) {
        spilled.add(disk.append(bytes, endBlock()));
      }
      block.put((byte) key.length()).put(key.bytes(), 0, key.length());
      put(sequence);
      put(file);
      put(position);
      count++;
    }

    void copyTo(OutputStream out) throws IOException {
      for (long offset : spilled) {
        out.write(disk.read(offset));
      }
      if (count > 0) {
        out.write(bytes, 0, endBlock());
      }
    }

    private int endBlock() {
      int length = block.position();
      block.putInt(0, length - Integer.BYTES).position(Integer.BYTES);
      return length;
    }

    private void put(long number) {
      long rest = number;
      for (; (rest >>> 7) != 0; rest >>>= 7) {
        block.put((byte) (rest | 0x80));
      }
      block.put((byte) rest);
    }
  }
}
