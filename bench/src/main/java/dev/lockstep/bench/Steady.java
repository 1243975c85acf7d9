package dev.lockstep.bench;

import dev.lockstep.sandbox.LocalPostgres;
import dev.lockstep.sink.lake.LocalFileIO;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The command that finds the rate that each contender holds, and prints a table in Markdown. */
final class Steady {
  private static final String USAGE =
      "steady takes --alone, --seconds N, --repeat N and --apply-interval TIME, with N at least 1";

  private final Map<String, String> lockstepSettings = new HashMap<>();
  private boolean alone;
  private int seconds = 300;
  private int repeat = 1;

  Steady(List<String> arguments) {
    for (Iterator<String> words = arguments.iterator(); words.hasNext(); ) {
      switch (words.next()) {
        case "--alone" -> alone = true;
        case "--seconds" -> seconds = count(words);
        case "--repeat" -> repeat = count(words);
        case "--apply-interval" -> lockstepSettings.put("apply-interval", value(words));
        default -> throw new IllegalArgumentException(USAGE);
      }
    }
  }

  private static String value(Iterator<String> words) {
    if (!words.hasNext()) {
      throw new IllegalArgumentException(USAGE);
    }
    return words.next();
  }

  private static int count(Iterator<String> words) {
    String word = value(words);
    if (!word.matches("[1-9]\\d{0,8}")) {
      throw new IllegalArgumentException(USAGE);
    }
    return Integer.parseInt(word);
  }

  void run() throws IOException, SQLException {
    Path folder = Files.createTempDirectory("lockstep-steady-");
    System.err.println("the lakes and the logs are in " + folder + ", and stay if this fails");
    System.out.println(
        "| Contender | Changes a second | Longest lag, s | Load paused | CPU seconds | Peak MB | WAL sender's CPU seconds | Applies |");
    System.out.println("|---|--:|--:|--:|--:|--:|--:|--:|");
    try (LocalPostgres server = LocalPostgres.start(Bench.SERVER_SETTINGS)) {
      report(server, folder, Contenders.LOCKSTEP);
      if (!alone) {
        report(server, folder, Contenders.UPSERTS);
      }
    }
    new LocalFileIO().deletePrefix(LocalFileIO.location(folder));
  }

  private void report(LocalPostgres server, Path folder, String contender)
      throws IOException, SQLException {
    boolean own = contender.equals(Contenders.LOCKSTEP);
    List<SteadyTrial.Result> runs = new ArrayList<>();
    for (int run = 1; run <= repeat; run++) {
      Path place = folder.resolve("run" + run + (own ? "-lockstep" : "-upserts"));
      try (SourceDatabase source = SourceDatabase.create(server, SteadyTrial.SCENARIO, place)) {
        SteadyTrial trial = new SteadyTrial(source, place, Duration.ofSeconds(seconds));
        runs.add(own ? trial.lockstep(lockstepSettings) : trial.upserts());
      }
      // A lake takes gigabytes, so it goes as soon as it has been checked.
      new LocalFileIO().deletePrefix(LocalFileIO.location(place));
    }
    SteadyTrial.Result median = Median.of(runs, SteadyTrial.Result::changesPerSecond);
    System.out.printf(
        Locale.ROOT,
        "| %s | %,.0f | %.1f | %.0f%% | %.1f | %d | %.1f | %s |%n",
        contender,
        median.changesPerSecond(),
        median.load().longestLagSeconds(),
        median.load().pausedShare() * 100,
        median.cpuSeconds(),
        median.peakMegabytes(),
        median.senderCpuSeconds(),
        own ? Long.toString(median.applies()) : "");
  }
}
