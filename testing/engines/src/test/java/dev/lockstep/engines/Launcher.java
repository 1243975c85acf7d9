package dev.lockstep.engines;

import dev.lockstep.job.TestMirror;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Runs {@code bin/lockstep} as a user does, from this module's folder. */
final class Launcher {
  private final Path config;
  private final Path log;

  /**
   * Gives the mirror the default timings in place of the tests' short ones.
   *
   * @param settings other keys of the config, each as {@code KEY=VALUE}
   */
  Launcher(TestMirror mirror, Path folder, String applyInterval, String... settings)
      throws IOException {
    mirror.set("capture-interval", "5s").set("visibility-delay", "2s");
    mirror.set("apply-interval", applyInterval);
    Stream.of(settings)
        .map(setting -> setting.split("=", 2))
        .forEach(parts -> mirror.set(parts[0], parts[1]));

    config = Files.writeString(folder.resolve("lockstep.yaml"), mirror.yaml());
    log = folder.resolve("lockstep.log");
    System.err.println("Lockstep's log is " + log);
  }

  Process start(String command, String... arguments) {
    List<String> words =
        new ArrayList<>(List.of("../../bin/lockstep", command, "-c", config.toString()));
    words.addAll(List.of(arguments));
    try {
      return new ProcessBuilder(words)
          .redirectOutput(ProcessBuilder.Redirect.DISCARD)
          .redirectError(ProcessBuilder.Redirect.appendTo(log.toFile()))
          .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void run(String command, String... arguments) {
    if (start(command, arguments).onExit().join().exitValue() != 0) {
      throw new IllegalStateException(command + " failed; see " + log);
    }
  }
}
