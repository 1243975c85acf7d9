package dev.lockstep.bench;

import static java.util.Objects.requireNonNull;

import dev.lockstep.sandbox.LocalPostgres;
import dev.lockstep.sink.lake.LocalFileIO;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Runs scenarios and prints a table in Markdown, with the cost of starting up taken off. */
public final class Bench {
  static final Map<String, String> SERVER_SETTINGS =
      Map.of("max_wal_size", "8GB", "max_locks_per_transaction", "256");

  private static final int START_UP_RUNS = 3;

  private final LocalPostgres server;
  private final Path folder;

  private Bench(LocalPostgres server, Path folder) {
    this.server = server;
    this.folder = folder;
  }

  public static void main(String[] arguments) throws IOException, SQLException {
    if (arguments.length > 0 && LauncherBench.COMMANDS.contains(arguments[0])) {
      LauncherBench.run(arguments[0], List.of(arguments).subList(1, arguments.length));
      return;
    }
    if (arguments.length > 0 && arguments[0].equals("steady")) {
      new Steady(List.of(arguments).subList(1, arguments.length)).run();
      return;
    }
    int repeat = 1;
    Path kept = null;
    boolean alone = false;
    boolean endurance = arguments.length == 0;
    List<Scenario> scenarios = new ArrayList<>();
    for (Iterator<String> words = List.of(arguments).iterator(); words.hasNext(); ) {
      String word = words.next();
      switch (word) {
        case "--repeat" -> repeat = Integer.parseInt(words.next());
        case "--keep" -> kept = Path.of(words.next()).toAbsolutePath();
        case "--alone" -> alone = true;
        case "endurance" -> endurance = true;
        default -> scenarios.add(Scenario.named(word));
      }
    }
    if (kept != null && Files.exists(kept)) {
      throw new IllegalArgumentException(kept + " exists; give --keep the name of a new folder");
    }
    Path folder = kept == null ? Files.createTempDirectory("lockstep-bench-") : kept;
    try (LocalPostgres server = LocalPostgres.start(SERVER_SETTINGS)) {
      if (!scenarios.isEmpty() || !endurance || arguments.length == 0) {
        List<Scenario> chosen = scenarios.isEmpty() ? Scenario.USUAL : scenarios;
        new Bench(server, folder)
            .report(
                alone ? chosen.stream().map(each -> each.withRival(false)).toList() : chosen,
                repeat);
      }
      if (endurance) {
        new Endurance(server, folder.resolve("endurance")).run();
      }
    } finally {
      if (kept == null) {
        new LocalFileIO().deletePrefix(LocalFileIO.location(folder));
      }
    }
  }

  private void report(List<Scenario> scenarios, int repeat) throws IOException, SQLException {
    System.out.println(
        "| Scenario | Phase | Contender | Seconds | CPU seconds | Peak MB | Store requests | Catalog requests | Longest commit, s | Server CPU seconds |");
    System.out.println("|---|---|---|--:|--:|--:|--:|--:|--:|--:|");
    Scenario least = Scenario.START_UP.withRival(scenarios.stream().anyMatch(Scenario::rival));
    Map<Trial.Step, Figures> startUp = measure(least, Math.min(repeat, START_UP_RUNS));
    startUp.forEach((step, figures) -> print(least, step, figures));
    List<String> ratios = new ArrayList<>();
    for (Scenario scenario : scenarios) {
      Map<Trial.Step, Figures> steps = measure(scenario, repeat);
      steps.replaceAll((step, figures) -> figures.less(requireNonNull(startUp.get(step))));
      steps.forEach((step, figures) -> print(scenario, step, figures));
      if (scenario.rival()) {
        ratios.add(ratios(scenario, steps));
      }
    }
    if (!ratios.isEmpty()) {
      System.out.println(
          "\n| Times as fast as Flink CDC | First copy | Capture | Capture with apply |");
      System.out.println("|---|--:|--:|--:|");
      ratios.forEach(System.out::println);
    }
  }

  /** Flink CDC has no apply, so its capture is also set against both of Lockstep's phases. */
  private static String ratios(Scenario scenario, Map<Trial.Step, Figures> steps) {
    double copy = seconds(steps, Trial.COPY, Contenders.LOCKSTEP);
    double capture = seconds(steps, Trial.CAPTURE, Contenders.LOCKSTEP);
    double apply = Math.max(0, seconds(steps, Trial.APPLY, Contenders.LOCKSTEP));
    double rivalCopy = seconds(steps, Trial.COPY, Contenders.UPSERTS);
    double rivalCapture = seconds(steps, Trial.CAPTURE, Contenders.UPSERTS);
    return "| %s | %s | %s | %s |"
        .formatted(
            scenario.name(),
            ratio(rivalCopy, copy),
            ratio(rivalCapture, capture),
            ratio(rivalCapture, capture + apply));
  }

  private static double seconds(Map<Trial.Step, Figures> steps, String phase, String contender) {
    return requireNonNull(steps.get(new Trial.Step(phase, contender))).seconds();
  }

  /** A phase that took no longer than starting up has no time to compare, so its cell is empty. */
  private static String ratio(double rival, double own) {
    return rival > 0 && own > 0 ? String.format(Locale.ROOT, "%.1f", rival / own) : "";
  }

  private Map<Trial.Step, Figures> measure(Scenario scenario, int repeat)
      throws IOException, SQLException {
    Map<Trial.Step, List<Figures>> runs = new LinkedHashMap<>();
    for (int run = 1; run <= repeat; run++) {
      Trial.run(server, scenario, folder.resolve("run" + run + "-" + scenario.name()))
          .forEach(
              (step, figures) -> runs.computeIfAbsent(step, key -> new ArrayList<>()).add(figures));
    }
    Map<Trial.Step, Figures> medians = new LinkedHashMap<>();
    runs.forEach((step, figures) -> medians.put(step, Median.of(figures, Figures::seconds)));
    return medians;
  }

  private static void print(Scenario scenario, Trial.Step step, Figures figures) {
    String process =
        step.contender().equals(Trial.CLIENT)
            ? "| | |"
            : String.format(
                Locale.ROOT,
                "%.1f | %d | %d | %d",
                figures.cpuSeconds(),
                figures.peakMegabytes(),
                figures.store(),
                figures.catalog());
    String commit =
        figures.commitSeconds() == 0
            ? ""
            : String.format(Locale.ROOT, "%.1f", figures.commitSeconds());
    System.out.printf(
        Locale.ROOT,
        "| %s | %s | %s | %.1f | %s | %s | %.1f |%n",
        scenario.name(),
        step.phase(),
        step.contender(),
        figures.seconds(),
        process,
        commit,
        figures.serverCpuSeconds());
  }
}
