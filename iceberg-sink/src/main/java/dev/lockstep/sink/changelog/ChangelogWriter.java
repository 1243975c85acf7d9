package dev.lockstep.sink.changelog;

import static java.util.Objects.requireNonNull;

import dev.lockstep.core.runtime.RowLimit;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.RollingWriter;
import dev.lockstep.sink.lake.Row;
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
  /** Each open file holds a row group in memory. */
  private static final int MAX_OPEN_FILES = 6;

  /** An open file keeps the credentials that it began with, and a catalog may let those end. */
  private static final Duration LONGEST_OPEN = Duration.ofMinutes(5);

  private record Destination(int table, int version, boolean incomplete) {}

  private final Lake lake;
  private final Changelogs changelogs;
  private final Map<Destination, RollingWriter> open = new LinkedHashMap<>(16, 0.75f, true);
  private final Map<Integer, Table> loaded = new HashMap<>();
  private final List<WrittenChanges.File> files = new ArrayList<>();
  private final Map<Integer, WrittenChanges.Failure> failures = new HashMap<>();

  private Instant loadedSince = Instant.now();
  private Instant openSince = Instant.now();

  public ChangelogWriter(Lake lake) {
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
      new ChunkParser(chunk).parse(new ChunkSink(header));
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
    while (open.size() > MAX_OPEN_FILES) {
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

  private void close(Destination destination) {
    try (RollingWriter writer = requireNonNull(open.remove(destination))) {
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
