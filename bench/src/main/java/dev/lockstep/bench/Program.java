package dev.lockstep.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** A process that a trial has started, with its standard error in a log of the same name. */
record Program(String name, Process process, Path log) implements AutoCloseable {
  /** The longest that any one step of a trial may take. */
  static final Duration TIME_LIMIT = Duration.ofMinutes(20);

  static Program start(ProcessBuilder command, Path folder, String name) throws IOException {
    Path log = folder.resolve(name + ".log");
    return new Program(
        name, command.directory(folder.toFile()).redirectError(log.toFile()).start(), log);
  }

  void awaitSuccess() throws IOException {
    process.onExit().completeOnTimeout(process, TIME_LIMIT.toSeconds(), TimeUnit.SECONDS).join();
    if (process.isAlive()) {
      close();
      throw new IOException(
          name + " did not end within " + TIME_LIMIT.toMinutes() + " minutes:\n" + logged());
    } else if (process.exitValue() != 0) {
      throw new IOException(name + " failed:\n" + logged());
    }
  }

  void requireAlive() throws IOException {
    if (!process.isAlive()) {
      throw new IOException(name + " ended by itself:\n" + logged());
    }
  }

  String logged() throws IOException {
    return Files.readString(log);
  }

  /** Sends SIGKILL. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
