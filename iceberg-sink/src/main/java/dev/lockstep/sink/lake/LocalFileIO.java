package dev.lockstep.sink.lake;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.json.Json;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.io.SupportsPrefixOperations;

/**
 * The store of the embedded lake. Unlike Hadoop's local file system it forces each file to disk,
 * which it must: once the slot is confirmed, the source no longer has those changes.
 */
public class LocalFileIO implements SupportsPrefixOperations {
  private static final long serialVersionUID = 1L;
  private static final int BUFFER_BYTES = 64 * 1024;

  public static String location(Path path) {
    return "file://" + path.toAbsolutePath().normalize();
  }

  /** The path of a {@code file:} location. Iceberg's locations are not percent-encoded. */
  public static Path path(String location) {
    return Path.of(location.replaceFirst("^file:(//)?", ""));
  }

  @Override
  public InputFile newInputFile(String location) {
    return new LocalFile(location);
  }

  @Override
  public OutputFile newOutputFile(String location) {
    return new LocalFile(location);
  }

  @Override
  public Map<String, String> properties() {
    return Map.of();
  }

  @Override
  public void deleteFile(String location) {
    try {
      Files.deleteIfExists(path(location));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public Iterable<FileInfo> listPrefix(String folder) {
    List<FileInfo> found = new ArrayList<>();
    Path root = path(folder);
    String base = folder.replaceFirst("/$", "") + "/";
    try {
      Files.walkFileTree(
          root,
          new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
              found.add(
                  new FileInfo(
                      base + root.relativize(file),
                      attributes.size(),
                      attributes.lastModifiedTime().toMillis()));
              return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException e) throws IOException {
              return e instanceof NoSuchFileException
                  ? FileVisitResult.CONTINUE
                  : super.visitFileFailed(file, e);
            }
          });
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return found;
  }

  @Override
  public void deletePrefix(String folder) {
    if (Files.notExists(path(folder))) {
      return;
    }
    try (Stream<Path> tree = Files.walk(path(folder))) {
      for (Path entry : tree.sorted(Comparator.reverseOrder()).toList()) {
        Files.deleteIfExists(entry);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private record LocalFile(String location) implements InputFile, OutputFile {
    @Override
    public long getLength() {
      try {
        return Files.size(path(location));
      } catch (IOException e) {
        throw unreadable(e);
      }
    }

    @Override
    public boolean exists() {
      return Files.exists(path(location));
    }

    @Override
    public SeekableInputStream newStream() {
      try {
        return location.endsWith(".metadata.json") && !location.endsWith(".gz.metadata.json")
            ? wholeJson()
            : new Input(FileChannel.open(path(location)));
      } catch (IOException e) {
        throw unreadable(e);
      }
    }

    /**
     * Iceberg reads a metadata file that it cannot parse again and again for 90 seconds, while all
     * other tables wait. It gives up at once only on a file that is not found.
     */
    private SeekableInputStream wholeJson() throws IOException {
      byte[] bytes = Files.readAllBytes(path(location));
      try (JsonParser parser = Json.mapper().createParser(bytes)) {
        if (parser.nextToken() != JsonToken.START_OBJECT) {
          throw new EOFException();
        }
        parser.skipChildren();
      } catch (IOException e) {
        throw new NotFoundException("%s is cut short or overwritten", location);
      }
      return new InMemoryInputFile(location, bytes).newStream();
    }

    @Override
    public PositionOutputStream create() {
      return open(path(location), StandardOpenOption.CREATE_NEW);
    }

    @Override
    public PositionOutputStream createOrOverwrite() {
      // A crash or a full disk must not cost the old content.
      return open(path(exists() ? location + ".new" : location), StandardOpenOption.CREATE);
    }

    @Override
    public InputFile toInputFile() {
      return this;
    }

    private PositionOutputStream open(Path file, StandardOpenOption creation) {
      if (!file.isAbsolute()) {
        throw LockstepException.refused(
            "the lake is on a local disk, and cannot hold " + location,
            "set write.data.path and write.metadata.path to whole paths of folders, or remove them");
      }
      Path folder = requireNonNull(file.getParent());
      try {
        if (!Files.isDirectory(folder)) {
          Files.createDirectories(folder);
        }
        return new Output(
            file,
            path(location),
            FileChannel.open(
                file, creation, StandardOpenOption.WRITE, StandardOpenOption.TRUNCATE_EXISTING));
      } catch (FileAlreadyExistsException e) {
        throw new AlreadyExistsException(e, "%s already exists", e.getFile());
      } catch (IOException e) {
        throw new UncheckedIOException("cannot write " + location, e);
      }
    }

    private RuntimeException unreadable(IOException e) {
      return e instanceof NoSuchFileException
          ? new NotFoundException(e, "%s does not exist", location)
          : new UncheckedIOException("cannot read " + location, e);
    }
  }

  /** Parquet reads its indexes, and Avro its headers, a byte at a time. */
  private static final class Input extends SeekableInputStream {
    private final FileChannel channel;
    private InputStream buffered;
    private long position;

    Input(FileChannel channel) {
      this.channel = channel;
      this.buffered = new BufferedInputStream(Channels.newInputStream(channel));
    }

    @Override
    public long getPos() {
      return position;
    }

    @Override
    public void seek(long next) throws IOException {
      if (next != position) {
        buffered = new BufferedInputStream(Channels.newInputStream(channel.position(next)));
        position = next;
      }
    }

    @Override
    public int read() throws IOException {
      int value = buffered.read();
      position += value < 0 ? 0 : 1;
      return value;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      // A channel copies through a direct buffer of the size asked for, and its thread keeps that.
      int count = buffered.read(bytes, offset, Math.min(length, 16 * BUFFER_BYTES));
      position += Math.max(0, count);
      return count;
    }

    @Override
    public void close() throws IOException {
      channel.close();
    }
  }

  private static final class Output extends PositionOutputStream {
    private final Path file;
    private final Path destination;
    private final FileChannel channel;
    private final OutputStream buffered;
    private long position;
    private boolean torn;

    /** The file moves to its destination when it is whole, unless it is there already. */
    Output(Path file, Path destination, FileChannel channel) {
      this.file = file;
      this.destination = destination;
      this.channel = channel;
      this.buffered = new BufferedOutputStream(Channels.newOutputStream(channel), BUFFER_BYTES);
    }

    @Override
    public long getPos() {
      return position;
    }

    @Override
    public void write(int value) throws IOException {
      buffered.write(value);
      position++;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      torn = true;
      for (int done = 0; done < length; done += BUFFER_BYTES) {
        buffered.write(bytes, offset + done, Math.min(BUFFER_BYTES, length - done));
      }
      torn = false;
      position += length;
    }

    @Override
    public void close() throws IOException {
      if (!channel.isOpen()) {
        return;
      }
      try (channel;
          FileChannel entry = FileChannel.open(requireNonNull(file.getParent()))) {
        buffered.flush();
        channel.force(false);
        if (!torn && !file.equals(destination)) {
          Files.move(file, destination, StandardCopyOption.ATOMIC_MOVE);
        }
        entry.force(false);
      }
    }
  }
}
