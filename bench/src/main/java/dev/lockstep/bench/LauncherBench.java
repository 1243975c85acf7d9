package dev.lockstep.bench;

import dev.lockstep.sandbox.LocalPostgres;
import dev.lockstep.sink.lake.LocalFileIO;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/** The commands that drive {@code bin/lockstep}. One that fails leaves its lake and its logs. */
final class LauncherBench {
  static final List<String> COMMANDS = List.of("soak", "large-update", "random-keys");

  private LauncherBench() {}

  static void run(String command, List<String> arguments) throws IOException, SQLException {
    Path folder = Files.createTempDirectory("lockstep-" + command + "-");
    System.err.println("the lake and the logs are in " + folder + ", and stay if this fails");
    try (LocalPostgres server = LocalPostgres.start(Map.of("max_wal_size", "4GB"))) {
      if (command.equals("soak")) {
        soak(server, folder, arguments).run();
      } else {
        List<Long> sizes =
            arguments.isEmpty()
                ? LargeUpdate.USUAL_SIZES
                : arguments.stream().map(Long::valueOf).toList();
        if (command.equals("random-keys")) {
          new RandomKeys(server, folder).run(sizes);
        } else {
          new LargeUpdate(server, folder).run(sizes);
        }
      }
    }
    new LocalFileIO().deletePrefix(LocalFileIO.location(folder));
  }

  private static Soak soak(LocalPostgres server, Path folder, List<String> arguments) {
    int kills = 200;
    long seed = 1;
    for (Iterator<String> words = arguments.iterator(); words.hasNext(); ) {
      switch (words.next()) {
        case "--kills" -> kills = Integer.parseInt(words.next());
        case "--seed" -> seed = Long.parseLong(words.next());
        default -> throw new IllegalArgumentException("soak takes --kills N and --seed N");
      }
    }
    if (kills < 1) {
      throw new IllegalArgumentException("--kills must be at least 1");
    }
    return new Soak(server, folder, kills, seed);
  }
}
