package dev.lockstep.sink.changelog;

import static java.util.Objects.requireNonNull;

import dev.lockstep.core.runtime.MemoryBudget;
import dev.lockstep.core.runtime.RowLimit;
import dev.lockstep.core.value.MaskKey;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.RollingWriter;
import dev.lockstep.sink.parquet.Row;
import java.nio.BufferUnderflowException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** Writes one writer's share of each batch as Parquet files, which it leaves to the committer. */
public final class ChangelogWriter {
  /** Each open file holds up to a row group in memory. These are kept whatever they hold. */
  private static final int FEWEST_OPEN_FILES = 6;

  /** More stay open while all together have been given little, as when many tables are busy. */
  private static final int MOST_OPEN_FILES = 256;

  private static final long EMPTY_COLUMN_BYTES = 2048;
  private static final long MOST_OPEN_BYTES = MemoryBudget.PROCESS.bytes() / 32;

  /** An open file keeps the credentials that it began with, and a catalog may let those end. */
  private static final Duration LONGEST_OPEN = Duration.ofMinutes(5);

  private record Destination(int table, int version, boolean incomplete) {}

  private final Lake lake;
  private final MaskKey maskKey;
  private final Changelogs changelogs;
  private final Map<Destination, RollingWriter> open = new LinkedHashMap<>(16, 0.75f, true);
  private final Map<Integer, Long> bytesByTable = new HashMap<>();
  private final Map<Integer, Table> loaded = new HashMap<>();
  private final List<WrittenChanges.File> files = new ArrayList<>();
  private final Map<Integer, WrittenChanges.Failure> failures = new HashMap<>();

  private Instant loadedSince = Instant.now();
  private Instant openSince = Instant.now();

  public ChangelogWriter(Lake lake, MaskKey maskKey) {
    this.maskKey = maskKey;
    this.lake = lake;
    this.changelogs = new Changelogs(lake);
  }

  public void write(Chunk chunk) {
    Chunk.Header header = chunk.header();
    if (failures.containsKey(header.table())) {
      return;
    }
    Instant now = Instant.now();
    if (open.isEmpty() || openSince.plus(LONGEST_OPEN).isBefore(now)) {
      closeAll();
      openSince = now;
    }
    try {
      new ChunkParser(chunk, maskKey).parse(new ChunkSink(header));
    } catch (IllegalArgumentException | BufferUnderflowException e) {
      fail(header.table(), false, "a change could not be parsed: " + e.getMessage());
    } catch (RuntimeException e) {
      failOfStore(header.table(), e);
    } catch (OutOfMemoryError e) {
      // A row near the limit that hardly compresses would stop the slot at every attempt.
      if (chunk.changes().length < RowLimit.BYTES / 2) {
        throw e;
      }
      fail(header.table(), false, lake.settings().failure("a row cannot be written", e).summary());
    }
    bytesByTable.merge(
        header.table(),
        Math.max(chunk.changes().length, header.columns().size() * EMPTY_COLUMN_BYTES),
        Long::sum);
    while (open.size() > MOST_OPEN_FILES
        || (open.size() > FEWEST_OPEN_FILES && openBytes() > MOST_OPEN_BYTES)) {
      close(open.keySet().iterator().next());
    }
  }

  /** Closes every file, and reports all that was written since the last call. */
  public WrittenChanges finish(long batch) {
    closeAll();
    if (!failures.isEmpty() || loadedSince.plus(LONGEST_OPEN).isBefore(Instant.now())) {
      loaded.clear(); // Tables come and go, and someone may have replaced a changelog.
      loadedSince = Instant.now();
    }
    WrittenChanges written =
        new WrittenChanges(batch, List.copyOf(files), List.copyOf(failures.values()));
    files.clear();
    failures.clear();
    return written;
  }

  /** Removes the files of a batch that will never end. */
  public void abandon() {
    finish(0)
        .files()
        .forEach(
            file ->
                changelog(file.table())
                    .io()
                    .deleteFile(FileStatistics.fromJson(file.file()).location()));
  }

  private Table changelog(int table) {
    return loaded.computeIfAbsent(table, changelogs::findOrCreate);
  }

  private void closeAll() {
    List.copyOf(open.keySet()).forEach(this::close);
  }

  private long openBytes() {
    return bytesByTable.values().stream().mapToLong(Long::longValue).sum();
  }

  private void close(Destination destination) {
    RollingWriter closing = requireNonNull(open.remove(destination));
    if (open.keySet().stream().noneMatch(other -> other.table() == destination.table())) {
      bytesByTable.remove(destination.table());
    }
    try (RollingWriter writer = closing) {
      for (DataFile file : writer.finish()) {
        files.add(
            new WrittenChanges.File(
                destination.table(),
                destination.version(),
                destination.incomplete(),
                FileStatistics.toJson(file)));
      }
    } catch (RuntimeException e) {
      failOfStore(destination.table(), e);
    }
  }

  private void failOfStore(int table, RuntimeException cause) {
    fail(table, true, lake.settings().failure("its changelog cannot be written", cause).summary());
  }

  private void fail(int table, boolean ofStore, String reason) {
    failures.putIfAbsent(table, new WrittenChanges.Failure(table, ofStore, reason));
  }

  /** Finds the files of one chunk once, not for each row. */
  private final class ChunkSink implements ChunkParser.Sink {
    private final Chunk.Header header;
    private @Nullable RollingWriter complete;

    ChunkSink(Chunk.Header header) {
      this.header = header;
    }

    @Override
    public void accept(Row row, boolean incomplete) {
      if (incomplete) {
        file(true).write(row);
        return;
      }
      if (complete == null) {
        complete = file(false);
      }
      complete.write(row);
    }

    private RollingWriter file(boolean incomplete) {
      return open.computeIfAbsent(
          new Destination(header.table(), header.version(), incomplete),
          destination ->
              Changelogs.newFiles(
                  changelog(header.table()), header.batch(), header.columns(), header.key()));
    }
  }
}
