package dev.lockstep.sink.commit;

import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.ParquetFiles;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.util.Tasks;

/** Appends a committed batch's files to their changelogs, several tables at once. Idempotent. */
public final class RollForward implements AutoCloseable {

  /** A full disk may still take a file that is small enough to fit in its inode. */
  private static final int PROBE_BYTES = 4096;

  private final Lake lake;
  private final Changelogs changelogs;
  private final ExecutorService threads;

  public RollForward(Lake lake) {
    this.lake = lake;
    this.changelogs = new Changelogs(lake);
    this.threads = Threads.pool("lockstep-commit", lake.settings().concurrentCommits());
  }

  /** Returns the tables whose changelogs have not taken their files, each with the reason. */
  public Map<Integer, String> run(Batch batch) {
    List<MirroredTable> tables =
        batch.end().tables().stream()
            .filter(table -> batch.files().containsKey(table.id()))
            .toList();
    Map<Integer, String> failures = new ConcurrentHashMap<>();
    Threads.forEach(
        threads,
        tables,
        table -> append(batch, table).ifPresent(reason -> failures.put(table.id(), reason)));
    new DdlHistory(lake).rollForward(batch);
    return failures;
  }

  private Optional<String> append(Batch batch, MirroredTable table) {
    try {
      Tasks.foreach(table)
          .retry(1)
          .exponentialBackoff(200, 200, Long.MAX_VALUE, 1)
          .run(again -> changelogs.rollForward(batch, again));
    } catch (RejectedExecutionException processIsEnding) {
      throw processIsEnding;
    } catch (RuntimeException e) {
      Threads.throwIfInterrupted();
      return Optional.of(lake.settings().failure("its changelog cannot be committed", e).summary());
    }
    Failpoint.CHANGELOG_APPENDED.reach();
    return Optional.empty();
  }

  /**
   * Whether a table's changelog takes files. Throws if the store takes none for {@code batches}
   * either, before or after: that is an outage, which must not cost the table a copy.
   *
   * @param waits whether to give a store that throttles some seconds to relent
   */
  boolean isWritable(int table, boolean waits) {
    writeAndDeleteFile(lake.load(lake.batches().id()));
    try {
      Tasks.foreach(table)
          .retry(waits ? 6 : 0)
          .exponentialBackoff(100, 5000, Long.MAX_VALUE, 2)
          .run(id -> writeAndDeleteFile(changelogs.findOrCreate(id)));
      return true;
    } catch (RuntimeException e) {
      writeAndDeleteFile(lake.load(lake.batches().id()));
      return false;
    }
  }

  private static void writeAndDeleteFile(Table table) {
    OutputFile file = ParquetFiles.newFile(table, "probe-");
    try (OutputStream out = file.create()) {
      out.write(new byte[PROBE_BYTES]);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    table.io().deleteFile(file.location());
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
