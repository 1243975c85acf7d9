package dev.lockstep.cli.query;

import static java.util.Objects.requireNonNull;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.targets.PositionDeletes;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.util.ContentFileUtil;
import org.jspecify.annotations.Nullable;

/**
 * Gives DuckDB a path for each file of the lake, by way of a bounded cache for remote ones. A copy
 * has only the columns that are needed, each in its place, and holes where the others are. A
 * deletion vector goes through the cache too, and becomes Parquet there.
 */
final class LocalFiles {
  private static final int DOWNLOADS_AT_ONCE = 8;

  private record Copy(Path path, long bytes) {}

  /** Several deletion vectors may share a file. */
  private record Key(String location, @Nullable Long offset, @Nullable Set<Integer> fields) {
    static Key of(ContentFile<?> file, @Nullable Set<Integer> fields) {
      return new Key(
          file.location(),
          file instanceof DeleteFile delete ? delete.contentOffset() : null,
          fields);
    }
  }

  private record Download(ContentFile<?> file, List<ColumnRanges.Range> ranges) {
    long bytes() {
      return ranges.stream().mapToLong(range -> range.to() - range.from()).sum();
    }
  }

  private final Path folder;
  private final long limit;
  private final Map<Key, Copy> leastRecentFirst = new LinkedHashMap<>(16, 0.75f, true);
  private final Set<Key> inUse = new HashSet<>();
  private long cachedBytes;

  LocalFiles(Path folder, long limit) {
    this.folder = folder;
    this.limit = limit;
  }

  /** Lets the cache give up the files of earlier queries. */
  void startQuery() {
    inUse.clear();
  }

  /**
   * The paths, in the same order. They last until the next query starts.
   *
   * @param fields the ids of the top-level columns that will be read, or null for all
   */
  List<String> paths(
      FileIO io, List<? extends ContentFile<?>> files, @Nullable Set<Integer> fields) {
    List<ContentFile<?>> missing = new ArrayList<>();
    for (ContentFile<?> file : files) {
      Key key = Key.of(file, fields);
      if (!isReadInPlace(file) && inUse.add(key) && !leastRecentFirst.containsKey(key)) {
        missing.add(file);
      }
    }
    List<Download> downloads =
        inParallel(missing, file -> new Download(file, ranges(io, file, fields)));
    makeRoom(downloads.stream().mapToLong(Download::bytes).sum());
    List<Copy> copies = inParallel(downloads, download -> copy(io, download));
    for (int i = 0; i < missing.size(); i++) {
      leastRecentFirst.put(Key.of(missing.get(i), fields), copies.get(i));
      cachedBytes += copies.get(i).bytes();
    }
    return files.stream().map(file -> path(file, fields).toString()).toList();
  }

  private static boolean isReadInPlace(ContentFile<?> file) {
    return file.format() != FileFormat.PUFFIN
        && (file.location().startsWith("file:") || file.location().startsWith("/"));
  }

  private Path path(ContentFile<?> file, @Nullable Set<Integer> fields) {
    return isReadInPlace(file)
        ? LocalFileIO.path(file.location())
        : requireNonNull(leastRecentFirst.get(Key.of(file, fields))).path();
  }

  private void makeRoom(long bytes) {
    Iterator<Map.Entry<Key, Copy>> oldest = leastRecentFirst.entrySet().iterator();
    while (cachedBytes + bytes > limit && oldest.hasNext()) {
      Map.Entry<Key, Copy> entry = oldest.next();
      if (!inUse.contains(entry.getKey())) {
        new LocalFileIO().deleteFile(entry.getValue().path().toString());
        cachedBytes -= entry.getValue().bytes();
        oldest.remove();
      }
    }
    if (cachedBytes + bytes > limit) {
      throw LockstepException.refused(
          "the query reads %d MiB or more, and the cache for remote files holds %d MiB"
              .formatted(((cachedBytes + bytes - 1) >> 20) + 1, limit >> 20),
          "name fewer columns or rows, raise --cache-mib, or use an engine that reads the store in place");
    }
  }

  private static <T, R> List<R> inParallel(List<T> items, Function<T, R> work) {
    ExecutorService threads = Threads.pool("lockstep-download", DOWNLOADS_AT_ONCE);
    try {
      List<Future<R>> results =
          items.stream().map(item -> threads.submit(() -> work.apply(item))).toList();
      return results.stream().map(Threads::join).toList();
    } finally {
      threads.shutdownNow();
    }
  }

  private static List<ColumnRanges.Range> ranges(
      FileIO io, ContentFile<?> file, @Nullable Set<Integer> fields) {
    try {
      return ColumnRanges.of(io.newInputFile(file.location(), file.fileSizeInBytes()), fields);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Copy copy(FileIO io, Download download) {
    ContentFile<?> file = download.file();
    Path path = folder.resolve(UUID.randomUUID() + ".parquet");
    if (file instanceof DeleteFile delete && ContentFileUtil.isDV(delete)) {
      PositionDeletes.convertVector(io, delete, new LocalFileIO().newOutputFile(path.toString()));
      return new Copy(path, path.toFile().length());
    }
    try (SeekableInputStream in =
            io.newInputFile(file.location(), file.fileSizeInBytes()).newStream();
        FileChannel out =
            FileChannel.open(
                path,
                StandardOpenOption.CREATE_NEW,
                StandardOpenOption.WRITE,
                StandardOpenOption.SPARSE)) {
      for (ColumnRanges.Range range : download.ranges()) {
        in.seek(range.from());
        // A channel transfers nothing to a position beyond its end.
        out.write(ByteBuffer.allocate(1), range.from());
        long bytes = range.to() - range.from();
        if (out.transferFrom(Channels.newChannel(in), range.from(), bytes) < bytes) {
          throw new EOFException(file.location() + " is shorter than its table says");
        }
      }
      return new Copy(path, download.bytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
