package dev.lockstep.job.copy;

import dev.lockstep.error.LockstepException;
import dev.lockstep.job.config.SourceConfig;
import dev.lockstep.job.sql.Queries;
import dev.lockstep.job.sql.Session;
import dev.lockstep.sink.lake.Threads;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends a copy that keeps anyone waiting. DDL queues behind the copy's lock, and the application
 * queues behind the DDL, so a copy that held on would stop the application for as long as it runs.
 */
final class Watchdog implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);
  private static final long PERIOD_MILLIS = 200;
  private static final int REPORT_EVERY = 5;

  private static final String BLOCKS_ANYONE =
      "SELECT count(*) FROM pg_locks WHERE NOT granted AND pg_blocking_pids(pid) && ?::int[]";

  private final ParallelRead read;
  private final CountDownLatch closed = new CountDownLatch(1);
  private final ExecutorService reporter = Threads.pool("lockstep-progress", 1);
  private volatile boolean gaveWay;

  /**
   * @param report run about once a second; a slow lake must not keep the watch from its work
   */
  Watchdog(SourceConfig source, ParallelRead read, Runnable report) {
    this.read = read;
    Threads.daemon("lockstep-watchdog", () -> watch(source, report)).start();
  }

  boolean gaveWay() {
    return gaveWay;
  }

  private void watch(SourceConfig source, Runnable report) {
    try (Session session = new Session(source)) {
      Future<?> reporting = CompletableFuture.completedFuture(null);
      for (int look = 1; !closed.await(PERIOD_MILLIS, TimeUnit.MILLISECONDS); look++) {
        if (Queries.number(session.get(), BLOCKS_ANYONE, read.processes()) > 0) {
          giveWay(session.get());
          return;
        } else if (look % REPORT_EVERY == 0 && reporting.isDone()) {
          reporting = reporter.submit(report);
        }
      }
    } catch (SQLException | LockstepException | InterruptedException e) {
      giveUp(e);
    } finally {
      reporter.shutdown();
    }
  }

  /** The server frees the locks at once, however busy the readers are with the lake. */
  private synchronized void giveWay(Connection source) throws SQLException {
    if (closed.getCount() > 0) {
      gaveWay = true;
      Queries.number(
          source,
          "SELECT count(pg_terminate_backend(pid::int)) FROM unnest(?) pid",
          read.processes());
      read.abort();
    }
  }

  private synchronized void giveUp(Exception cause) {
    if (closed.getCount() > 0) {
      LOG.warn("a copy cannot see whom it blocks, so it ends: {}", cause.getMessage());
      read.abort();
    }
  }

  /** From here on the copy's connection is left alone, as the next copy will use it. */
  @Override
  public synchronized void close() {
    closed.countDown();
  }
}
