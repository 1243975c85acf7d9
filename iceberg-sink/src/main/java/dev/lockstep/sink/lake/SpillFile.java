package dev.lockstep.sink.lake;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Byte strings kept on disk until this is closed. The file is made at the first use. */
public final class SpillFile implements AutoCloseable {
  private @Nullable RandomAccessFile file;
  private long end;

  /** Returns the offset by which to read the bytes again. */
  public long append(byte[] bytes, int length) {
    try {
      if (file == null) {
        Path path = Files.createTempFile("lockstep-spill-", ".tmp");
        file = new RandomAccessFile(path.toFile(), "rw");
        // The open file stays usable, and no crash can leave users' data behind.
        Files.delete(path);
      }
      long offset = end;
      file.seek(offset);
      file.write(ByteBuffer.allocate(Integer.BYTES).putInt(length).array());
      file.write(bytes, 0, length);
      end += Integer.BYTES + length;
      return offset;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public ByteBuffer read(long offset) {
    try {
      requireNonNull(file).seek(offset);
      byte[] bytes = new byte[file.readInt()];
      file.readFully(bytes);
      return ByteBuffer.wrap(bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    try {
      if (file != null) {
        file.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
