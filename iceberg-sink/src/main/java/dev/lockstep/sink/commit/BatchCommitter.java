package dev.lockstep.sink.commit;

import static java.util.stream.Collectors.groupingBy;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.retention.EndedDefaults;
import dev.lockstep.core.retention.Lifetimes;
import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.ChangelogTotals;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.sink.apply.Allowance;
import dev.lockstep.sink.changelog.WrittenChanges;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.lake.Lake;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.util.Tasks;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Commits batches, one after the other.
 *
 * <p>A table whose rows cannot be stored does not stop the others: the batch records the loss, and
 * the table is copied again. When the whole store fails, so does the commit, and nothing is lost.
 *
 * <p>Files that are stored are no loss, however long the catalog refuses their changelog. They are
 * pending: each later batch lists them again until they are appended. Meanwhile that table's live
 * view refuses, as it counts too few changes, and its feed ends before them.
 */
public final class BatchCommitter implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(BatchCommitter.class);

  private final Lake lake;
  private final Publisher publisher;
  private final RollForward rollForward;
  private final ToastFiller filler;
  private final boolean erases;
  private final ExecutorService retries = Threads.pool("lockstep-pending", 1);
  private Future<?> retry = CompletableFuture.completedFuture(null);
  private volatile long rolledForward = -1;

  /** The tables whose files of that batch are pending. */
  private Set<Integer> pending = Set.of();

  public BatchCommitter(Lake lake, Publisher publisher, Lifetimes lifetimes) {
    this.erases = lifetimes.erasePeriod() != null;
    this.lake = lake;
    this.publisher = publisher;
    this.rollForward = new RollForward(lake);
    this.filler = new ToastFiller(lake);
  }

  /** Finishes the last batch, in case its committer crashed, and returns it. */
  public Optional<Batch> recover() {
    Optional<Batch> latest = lake.batches().latest();
    latest.filter(batch -> batch.number() != rolledForward).ifPresent(this::finish);
    return latest;
  }

  public Batch commit(Boundary end, List<WrittenChanges> written, List<DdlEntry> ddl) {
    long started = System.nanoTime();
    Batch previous =
        recover().orElseGet(() -> new Batch(end, Instant.EPOCH, Map.of(), Map.of(), List.of()));
    Map<Integer, String> losses = losses(previous, written);
    Set<Integer> carried = Set.copyOf(pending);
    Map<Integer, List<WrittenChanges.File>> byTable =
        written.stream()
            .flatMap(share -> share.files().stream())
            .collect(groupingBy(WrittenChanges.File::table));
    Map<Integer, ChangelogTotals> totalsByTable = new TreeMap<>();
    Map<Integer, List<String>> files = new TreeMap<>();
    Allowance allowance = ToastFiller.allowanceOfABatch();
    long rows = 0;
    for (MirroredTable table : end.tables()) {
      ChangelogTotals totals = previous.totals(table.id());
      String loss = losses.get(table.id());
      List<WrittenChanges.File> own = byTable.get(table.id());
      List<String> listed = new ArrayList<>();
      if (carried.contains(table.id())) {
        listed.addAll(previous.files().getOrDefault(table.id(), List.of()));
      }
      if (loss != null) {
        LOG.warn("{} needs a new copy: {}", table.source().qualifiedName(), loss);
        totals = totals.losing(end.batch(), loss);
      } else if (own != null) {
        // A changelog that lacks its pending files would give values that are out of date.
        if (listed.isEmpty()) {
          own = filler.fill(previous, table, own, allowance);
        }
        long count =
            own.stream()
                .mapToLong(file -> FileStatistics.fromJson(file.file()).recordCount())
                .sum();
        totals =
            totals.plus(end.batch(), count, own.stream().anyMatch(WrittenChanges.File::incomplete));
        own.stream().map(this::entry).forEach(listed::add);
        rows += count;
      }
      totalsByTable.put(table.id(), totals);
      if (!listed.isEmpty()) {
        files.put(table.id(), listed);
      }
    }
    boolean forgets = erases || end.tables().stream().anyMatch(table -> table.past().purge() != 0);
    Boundary stored = forgets ? EndedDefaults.erasedFrom(end, lake::latestRound, erases) : end;
    Batch batch =
        new Batch(
            stored,
            Instant.now(),
            totalsByTable,
            files,
            new DdlHistory(lake).write(end.batch(), ddl));
    // Apply works from the batch that is published, which may be held far behind this one.
    lake.batches().append(batch, publisher.watermarks().read().batch() - 2);
    Failpoint.BATCH_COMMITTED.reach();
    finish(batch);
    if (rows > 0 || !ddl.isEmpty()) {
      LOG.info(
          "batch {}: {} rows in {} tables, {} DDL records, up to {}, committed in {} ms",
          end.batch(),
          rows,
          files.size(),
          ddl.size(),
          Boundary.lsn(end.position()),
          (System.nanoTime() - started) / 1_000_000);
    }
    return batch;
  }

  /**
   * A file's statistics hold key values. The newest batch is kept for as long as the source is
   * idle, so under {@code erase-within} it lists its files without them.
   */
  private String entry(WrittenChanges.File file) {
    return erases
        ? FileStatistics.toJson(FileStatistics.withoutValues(FileStatistics.fromJson(file.file())))
        : file.file();
  }

  private Map<Integer, String> losses(Batch previous, List<WrittenChanges> written) {
    Map<Integer, String> losses = new HashMap<>();
    for (WrittenChanges share : written) {
      for (WrittenChanges.Failure failure : share.failures()) {
        ChangelogTotals totals = previous.totals(failure.table());
        boolean lostAlready = losses.containsKey(failure.table()) || totals.lost() > totals.batch();
        if (failure.ofStore() && rollForward.isWritable(failure.table(), !lostAlready)) {
          throw LockstepException.external(
              "the store failed for a moment: " + failure.reason(),
              "the batch will be read again",
              null);
        }
        losses.put(failure.table(), failure.reason());
      }
    }
    return losses;
  }

  private void finish(Batch batch) {
    Map<Integer, String> refusals = rollForward.run(batch);
    for (MirroredTable table : batch.end().tables()) {
      String reason = refusals.get(table.id());
      if (reason != null && !pending.contains(table.id())) {
        LOG.warn("the changes of {} have to wait: {}", table.source().qualifiedName(), reason);
      }
    }
    Set<Integer> refused = new ConcurrentSkipListSet<>(refusals.keySet());
    pending = refused;
    rolledForward = batch.number();
    retry.cancel(false);
    if (!refused.isEmpty()) {
      retry = retries.submit(() -> retryWhileLatest(batch, refused));
    }
    publisher.offer(batch);
  }

  /** The next batch would try again, but an idle source makes none. */
  private void retryWhileLatest(Batch batch, Set<Integer> refused) {
    Tasks.foreach(batch)
        .retry(Integer.MAX_VALUE - 1)
        .exponentialBackoff(1000, 15_000, Long.MAX_VALUE, 2)
        .run(
            latest -> {
              if (latest.number() == rolledForward) {
                refused.retainAll(rollForward.run(latest).keySet());
                if (!refused.isEmpty()) {
                  throw new CommitFailedException("the changelogs %s refuse commits", refused);
                }
              }
            });
  }

  @Override
  public void close() {
    retries.shutdownNow();
    rollForward.close();
  }
}
