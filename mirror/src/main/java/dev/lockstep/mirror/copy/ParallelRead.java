package dev.lockstep.mirror.copy;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.mirror.task.TaskContext;
import dev.lockstep.postgres.copy.LockWatch;
import dev.lockstep.postgres.copy.Range;
import dev.lockstep.postgres.copy.RangeReader;
import dev.lockstep.postgres.copy.Ranges;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.sink.copy.CopiedRange;
import dev.lockstep.sink.copy.CopyProgress;
import dev.lockstep.sink.copy.PartialCopy;
import dev.lockstep.sink.targets.TargetOutput;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has workers read a copy's ranges, which share a snapshot, and records each that ends. A range
 * that has to give way, or loses its connection, is read again, and the others stand.
 */
final class ParallelRead {
  /** Less than this is read in one go, and not recorded. */
  static final long PAGES_WORTH_A_RANGE = 1 << 10;

  private static final Logger LOG = LoggerFactory.getLogger(ParallelRead.class);
  private static final long MOST_PAGES = 1 << 15;

  /** The ranges in flight, which a crash loses, are at most this part of a large table. */
  private static final int ROUNDS = 8;

  private static final Duration LOCK_PAUSE = Duration.ofMillis(50);
  private static final Duration LOOK_PERIOD = Duration.ofMillis(500);

  private record Ended(
      CopyRanges task, CopyRanges.@Nullable Result result, @Nullable Throwable failure) {}

  private final TaskContext context;
  private final RangeReader.Subject subject;
  private final TargetOutput.Layout layout;
  private final Leaves leaves;
  private final CopyLog log;
  private final LockWaitLimit limit;
  private final Ranges ranges;
  private final int readers;
  private final BlockingQueue<Ended> ended = new LinkedBlockingQueue<>();
  private boolean reported;
  private int running;
  private long bytesPerSecond;
  private boolean wanted = true;
  private @Nullable Exception failure;

  ParallelRead(
      TaskContext context,
      RangeReader.Subject subject,
      Leaves leaves,
      CopyLog log,
      LockWaitLimit limit) {
    this.context = context;
    this.subject = subject;
    this.leaves = leaves;
    this.log = log;
    this.layout = log.current().layout();
    this.limit = limit;
    int connections = context.config().copy().connections();
    long pages = leaves.allPages() * leaves.weight();
    readers = (int) Math.min(connections, 1 + pages / PAGES_WORTH_A_RANGE);
    long step = Math.max(PAGES_WORTH_A_RANGE, pages / ((long) ROUNDS * connections) + 1);
    ranges =
        new Ranges(
            leaves.unread(log.current().ranges()),
            leaves.divisible(),
            Math.min(MOST_PAGES, step) / leaves.weight());
  }

  /** Returns false if the table has stopped asking for this copy. */
  boolean run(LockWatch watch, Boundary known) throws SQLException {
    bytesPerSecond = RateLimit.share(context.config().copy(), known, readers);
    long lookedAt = System.nanoTime();
    // After a failure, the ranges in flight still end, as the next attempt can use them.
    while (running > 0 || canFork()) {
      while (running < readers && canFork()) {
        fork(ranges.take());
      }
      watch.check();
      awaitEnd().ifPresent(this::takeIn);
      if (System.nanoTime() - lookedAt >= LOOK_PERIOD.toNanos()) {
        look();
        lookedAt = System.nanoTime();
      }
    }
    if (failure instanceof SQLException e) {
      throw e;
    } else if (failure instanceof RuntimeException e) {
      throw e;
    }
    return wanted;
  }

  private boolean canFork() {
    return wanted && failure == null && !ranges.isEmpty();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The queue gets its failure too.
  private void fork(List<Range> next) {
    Map<Long, TableDescription> own = new HashMap<>();
    next.forEach(range -> own.put(range.leaf(), leaves.get(range.leaf())));
    CopyRanges task = new CopyRanges(subject, layout, own, next, leaves.weight(), bytesPerSecond);
    context.fork(task).whenComplete((result, thrown) -> ended.add(new Ended(task, result, thrown)));
    running++;
  }

  private Optional<Ended> awaitEnd() {
    try {
      return Optional.ofNullable(ended.poll(LOOK_PERIOD.toMillis(), TimeUnit.MILLISECONDS));
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    }
  }

  private void takeIn(Ended end) {
    running--;
    CopyRanges.Result result = end.result();
    if (result == null) {
      fail(new CompletionException(end.failure()));
      return;
    }
    for (CopiedRange range : result.copied()) {
      record(range);
      ranges.finished();
      limit.progressed();
    }
    List<Range> rest = end.task().ranges().stream().skip(result.copied().size()).toList();
    if (result.sqlState() != null) {
      rest.stream().skip(1).forEach(ranges::postponed);
      takeBack(rest.get(0), new SQLException(result.failure(), result.sqlState()));
    } else if (result.failure() != null) {
      fail(new UncheckedIOException(result.failure(), new IOException(result.failure())));
    }
  }

  private void record(CopiedRange range) {
    try {
      log.add(range, leaves.allPages());
    } catch (RuntimeException e) {
      fail(e);
    }
  }

  private void takeBack(Range range, SQLException cause) {
    if (Queries.is(cause, RangeReader.LOCK_NOT_AVAILABLE)) {
      ranges.postponed(range);
    } else if (!RangeReader.wasInterrupted(cause)) {
      fail(cause);
    } else if (ranges.interrupted(range)) {
      limit.progressed();
    }
    if (!limit.lasts()) {
      fail(
          new SQLException("its table is locked too often", RangeReader.LOCK_NOT_AVAILABLE, cause));
    }
    Threads.sleep(LOCK_PAUSE);
  }

  private void fail(Exception cause) {
    failure = requireNonNullElse(failure, cause);
  }

  /** Reports the progress, and learns what has changed for the copy. Neither is worth a failure. */
  private void look() {
    PartialCopy copy = log.current();
    int table = subject.table().id();
    try {
      Boundary known = context.lake().batches().latest().orElseThrow().end();
      wanted = TableCopy.awaiting(known, table, copy.generation()).isPresent();
      bytesPerSecond = RateLimit.share(context.config().copy(), known, readers);
      // From its first range on, each brings the progress with it.
      if (!reported && !log.hasProgressed()) {
        CopyProgress.in(context.lake()).put(table, log.progress(leaves.allPages()));
        reported = true;
      }
    } catch (RuntimeException e) {
      Threads.throwIfInterrupted();
      LOG.debug("cannot report the progress of table {}", table, e);
    }
  }
}
