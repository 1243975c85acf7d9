package dev.lockstep.cli;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Makes Ctrl-C or SIGTERM a request to stop. The command then ends as it would by itself, with its
 * own last words and exit code.
 */
final class StopOnSignal implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(20);
  private static final CompletableFuture<Integer> EXIT_CODE = new CompletableFuture<>();

  private final Thread hook;
  private volatile boolean received;

  StopOnSignal(Runnable stop) {
    hook =
        new Thread(
            () -> {
              received = true;
              new Thread(stop, "stop-job").start();
              // A job that hangs on a dead store is simply ended, which loses nothing.
              EXIT_CODE.completeOnTimeout(Errors.FAILED, PATIENCE.toSeconds(), TimeUnit.SECONDS);
              Runtime.getRuntime().halt(EXIT_CODE.join());
            });
    Runtime.getRuntime().addShutdownHook(hook);
  }

  /** Ends the process. After a signal, {@link System#exit} alone would block. */
  static void exit(int code) {
    EXIT_CODE.complete(code);
    System.exit(code);
  }

  boolean received() {
    return received;
  }

  @Override
  public void close() {
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException stopping) {
      // The hook is running, and waits for the exit code.
    }
  }
}
