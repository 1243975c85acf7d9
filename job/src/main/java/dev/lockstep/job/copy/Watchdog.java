package dev.lockstep.job.copy;

import dev.lockstep.error.LockstepException;
import dev.lockstep.job.config.SourceConfig;
import dev.lockstep.job.sql.Queries;
import dev.lockstep.job.sql.Session;
import dev.lockstep.sink.lake.Threads;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends a copy that keeps anyone waiting. DDL queues behind the copy's lock, and the application
 * queues behind the DDL, so a copy that held on would stop the application for as long as it runs.
 */
final class Watchdog implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);
  private static final Duration PERIOD = Duration.ofMillis(200);
  private static final int REPORT_EVERY = 5;

  private static final String BLOCKS_ANYONE =
      "SELECT count(*) FROM pg_locks WHERE NOT granted AND pg_blocking_pids(pid) && ?::int[]";

  private final Thread thread;
  private final ExecutorService reporter = Threads.pool("lockstep-progress", 1);
  private volatile boolean gaveWay;

  /**
   * @param report run about once a second; a slow lake must not keep the watch from its work
   */
  Watchdog(SourceConfig source, ParallelRead read, Runnable report) {
    thread = Threads.daemon("lockstep-watchdog", () -> watch(source, read, report));
    thread.start();
  }

  boolean gaveWay() {
    return gaveWay;
  }

  private void watch(SourceConfig source, ParallelRead read, Runnable report) {
    try (Session session = new Session(source)) {
      Future<?> reporting = CompletableFuture.completedFuture(null);
      for (int look = 1; !gaveWay; look++) {
        Thread.sleep(PERIOD.toMillis());
        gaveWay = Queries.number(session.get(), BLOCKS_ANYONE, read.processes()) > 0;
        if (look % REPORT_EVERY == 0 && reporting.isDone()) {
          reporting = reporter.submit(report);
        }
      }
      // The server frees the locks at once, however busy the readers are with the lake.
      Queries.number(
          session.get(),
          "SELECT count(pg_terminate_backend(pid::int)) FROM unnest(?) pid",
          read.processes());
    } catch (InterruptedException | RejectedExecutionException copyEnded) {
      return;
    } catch (SQLException | LockstepException e) {
      if (Thread.currentThread().isInterrupted()) {
        // The copy ended while this was connecting, and its session has gone on to other work.
        return;
      }
      LOG.warn("a copy cannot see whom it blocks, so it ends: {}", e.getMessage());
    }
    read.abort();
  }

  @Override
  public void close() {
    thread.interrupt();
    reporter.shutdown();
  }
}
