package dev.lockstep.bench;

import dev.lockstep.core.json.Json;
import dev.lockstep.job.Goal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Starts Lockstep and Flink CDC on one database, each in a process and with a lake of its own. */
final class Contenders {
  static final String LOCKSTEP = "Lockstep";
  static final String UPSERTS = "Flink CDC";

  /** Both contenders get the options of Lockstep's launcher. */
  private static final List<String> JAVA =
      List.of(
          Path.of(System.getProperty("java.home"), "bin", "java").toString(),
          "-XX:+UseParallelGC",
          "-XX:GCTimeRatio=14",
          "-XX:MetaspaceSize=256m",
          "-XX:Tier4InvocationThreshold=50000",
          "-XX:Tier4MinInvocationThreshold=6000",
          "-XX:Tier4CompileThreshold=150000",
          "-XX:Tier4BackEdgeThreshold=400000",
          "--add-opens=java.base/java.nio=ALL-UNNAMED",
          "--add-opens=java.base/java.lang=ALL-UNNAMED",
          "--add-opens=java.base/java.util=ALL-UNNAMED");

  private final SourceDatabase source;
  private final Path folder;

  Contenders(SourceDatabase source, Path folder) throws IOException {
    this.source = source;
    this.folder = folder;
    Files.createDirectories(lockstepLake());
    Files.createDirectories(upsertsLake());
  }

  Path lockstepLake() {
    return folder.resolve("lockstep");
  }

  Path upsertsLake() {
    return folder.resolve("upserts");
  }

  /** The config of the last start of Lockstep. */
  Path lockstepConfig() {
    return folder.resolve("lockstep.yaml");
  }

  /**
   * @param settings keys of the config that are not to have their defaults
   */
  Program startLockstep(String phase, Goal goal, int catalogMillis, Map<String, String> settings)
      throws IOException {
    Map<String, Object> config = new HashMap<>(settings);
    config.put("name", source.name());
    config.put("source", Map.of("url", source.server().url(source.name())));
    config.put(
        "lake", Map.of("catalog", CountingCatalog.properties(lockstepLake(), catalogMillis)));
    config.put("parallelism", source.scenario().parallelism());
    Path file = Files.writeString(lockstepConfig(), Json.write(config));
    return java("lockstep-" + phase, "", LockstepRun.class, file.toString(), goal.name());
  }

  /** Flink CDC's first copy, which leaves a slot for each table at the end of that copy. */
  Figures copyWithUpserts() throws IOException, SQLException {
    for (String table : source.scenario().tableNames()) {
      source.execute("CREATE PUBLICATION " + table + " FOR TABLE " + table);
    }
    Figures copy = measure(() -> startUpserts("copy", UpsertRun.Input.TABLES));
    for (String table : source.scenario().tableNames()) {
      source.createSlot(UpsertRun.slot(source.name(), table));
    }
    return copy;
  }

  Program startUpserts(String phase, UpsertRun.Input input) throws IOException {
    UpsertRun.Order order =
        new UpsertRun.Order(
            source.server().port(),
            source.server().password(),
            source.name(),
            upsertsLake().toString(),
            source.scenario(),
            input);
    Path file = Files.writeString(folder.resolve("upserts.json"), Json.write(order));
    return java(
        "upserts-" + phase,
        System.getProperty("connectors") + "/*:",
        UpsertRun.class,
        file.toString());
  }

  /** Starts a contender that ends by itself. */
  interface Start {
    Program start() throws IOException;
  }

  /** Runs a contender to its end, and returns the figures that it printed, with the server's. */
  Figures measure(Start contender) throws IOException, SQLException {
    double before = Usage.serverCpuSeconds(source.server());
    Program program = contender.start();
    program.awaitSuccess();
    String printed =
        Files.readAllLines(output(program.name())).stream()
            .filter(line -> line.startsWith("{"))
            .findFirst()
            .orElseThrow();
    return Json.read(printed, Figures.class)
        .withCommit(LockstepLog.longestCommitSeconds(program.logged()))
        .withServerCpu(Usage.serverCpuSeconds(source.server()) - before);
  }

  /** Words in BENCH_OPTS go to each contender's Java, such as those that start a profiler. */
  private Program java(String name, String firstOnClassPath, Class<?> main, String... arguments)
      throws IOException {
    List<String> command = new ArrayList<>(JAVA);
    if (main == LockstepRun.class) {
      command.add("-Xmx1g");
    }
    // A killed Flink leaves its temporary files behind, so they go where they are removed later.
    command.add("-Djava.io.tmpdir=" + Files.createDirectories(folder.resolve("tmp")));
    Optional.ofNullable(System.getenv("BENCH_OPTS"))
        .ifPresent(words -> command.addAll(List.of(words.replace("{}", name).split(" "))));
    command.addAll(
        List.of("-cp", firstOnClassPath + System.getProperty("java.class.path"), main.getName()));
    command.addAll(List.of(arguments));
    return Program.start(
        new ProcessBuilder(command).redirectOutput(output(name).toFile()), folder, name);
  }

  private Path output(String name) {
    return folder.resolve(name + ".json");
  }
}
