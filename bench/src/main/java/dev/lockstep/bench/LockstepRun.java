package dev.lockstep.bench;

import dev.lockstep.core.json.Json;
import dev.lockstep.job.EmbeddedJob;
import dev.lockstep.job.Goal;
import dev.lockstep.mirror.config.ConfigFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/**
 * One run of Lockstep, as a process: takes a config and a goal, and prints its figures at the end.
 */
public final class LockstepRun {
  private LockstepRun() {}

  public static void main(String[] arguments) throws IOException {
    Map<String, String> flink =
        Map.of("minicluster.number-of-taskmanagers", System.getProperty("taskManagers", "1"));
    try (EmbeddedJob job =
        EmbeddedJob.start(
            ConfigFile.load(Path.of(arguments[0])), Goal.valueOf(arguments[1]), flink)) {
      Figures start = Figures.now();
      job.await();
      System.out.println(Json.write(Figures.now().less(start)));
    }
    System.exit(0);
  }
}
