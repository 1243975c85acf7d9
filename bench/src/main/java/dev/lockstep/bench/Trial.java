package dev.lockstep.bench;

import static java.util.stream.Collectors.joining;

import dev.lockstep.core.json.Json;
import dev.lockstep.job.Goal;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.sandbox.LocalPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** One scenario on a fresh database: every contender copies it, then reads the same backlog. */
final class Trial {
  static final String LOCKSTEP = "Lockstep";
  static final String UPSERTS = "Flink CDC";
  static final String CLIENT = "PostgreSQL";

  /** Both contenders get the options of Lockstep's launcher. */
  private static final List<String> JAVA =
      List.of(
          Path.of(System.getProperty("java.home"), "bin", "java").toString(),
          "-XX:+UseParallelGC",
          "-XX:GCTimeRatio=14",
          "-XX:Tier4InvocationThreshold=50000",
          "-XX:Tier4MinInvocationThreshold=6000",
          "-XX:Tier4CompileThreshold=150000",
          "-XX:Tier4BackEdgeThreshold=400000",
          "--add-opens=java.base/java.nio=ALL-UNNAMED",
          "--add-opens=java.base/java.lang=ALL-UNNAMED",
          "--add-opens=java.base/java.util=ALL-UNNAMED");

  private static final int PATIENCE_MINUTES = 20;
  private static final double TICKS_PER_SECOND = 100;
  private static final Pattern COMMITTED = Pattern.compile("committed in (\\d+) ms");

  /** One line of the report. */
  record Step(String phase, String contender) {}

  private final LocalPostgres server;
  private final Scenario scenario;
  private final String database;
  private final Path folder;
  private final Map<Step, Figures> figures = new LinkedHashMap<>();

  Trial(LocalPostgres server, Scenario scenario, Path folder) {
    this.server = server;
    this.scenario = scenario;
    this.database = folder.getFileName().toString().replace('-', '_');
    this.folder = folder;
  }

  Map<Step, Figures> run() throws IOException, SQLException {
    Files.createDirectories(folder.resolve("lockstep"));
    Files.createDirectories(folder.resolve("upserts"));
    try (Connection maintenance = server.connect("postgres")) {
      Queries.execute(maintenance, "CREATE DATABASE " + database);
      try (Connection source = server.connect(database)) {
        Queries.execute(source, scenario.script("schema.sql"));
        Queries.execute(source, "VACUUM (FREEZE, ANALYZE)");
        copy(source);
        backlog(source);
        stream(source);
        Audit.check(source, folder.resolve("lockstep"), scenario);
        if (scenario.rival()) {
          Audit.check(source, folder.resolve("upserts"), scenario);
        }
      }
      Queries.execute(maintenance, "DROP DATABASE " + database + " WITH (FORCE)");
    }
    return figures;
  }

  private void copy(Connection source) throws IOException, SQLException {
    Queries.execute(
        source,
        "CREATE PUBLICATION everything FOR TABLE " + String.join(", ", scenario.tableNames()));
    Queries.execute(source, "CHECKPOINT");
    client(
        "copy",
        "psql",
        "-Xqc",
        scenario.tableNames().stream()
            .map(table -> "COPY " + table + " TO STDOUT")
            .collect(joining(";")));
    lockstep("copy", Goal.SYNC, 0);
    if (scenario.rival()) {
      for (String table : scenario.tableNames()) {
        Queries.execute(source, "CREATE PUBLICATION " + table + " FOR TABLE " + table);
      }
      upserts("copy", true);
      for (String table : scenario.tableNames()) {
        createSlot(source, UpsertRun.slot(database, table));
      }
    }
    createSlot(source, database);
  }

  private void backlog(Connection source) throws IOException, SQLException {
    if (scenario.mix() == Scenario.Mix.SMALL) {
      Path script =
          Files.writeString(folder.resolve("pgbench.sql"), scenario.script("pgbench.sql"));
      execute(
          Clients.command(
              server,
              "pgbench",
              "-nMprepared",
              "-f" + script,
              "-Drows=" + scenario.rows(),
              "-t" + scenario.changes() / scenario.mix().size(),
              database),
          "pgbench");
    }
    execute(
        Clients.command(server, "psql", "-Xqc", scenario.script("backlog.sql"), database),
        "backlog");
    Queries.execute(source, "CHECKPOINT");
  }

  private void stream(Connection source) throws IOException, SQLException {
    client(
        "capture",
        "pg_recvlogical",
        "--slot=" + database,
        "--start",
        "--endpos=" + Queries.text(source, "SELECT pg_current_wal_lsn()"),
        "--fsync-interval=0",
        "--file=/dev/null",
        "-oproto_version=1",
        "-opublication_names=everything");
    lockstep("capture", Goal.CAPTURE, scenario.catalogMillis());
    lockstep("apply", Goal.SYNC, 0);
    if (scenario.rival()) {
      upserts("capture", false);
    }
  }

  private static void createSlot(Connection source, String name) throws SQLException {
    Queries.text(
        source, "SELECT slot_name FROM pg_create_logical_replication_slot(?, 'pgoutput')", name);
  }

  private void lockstep(String phase, Goal goal, int catalogMillis) throws IOException {
    Map<String, Object> config =
        Map.of(
            "name",
            database,
            "source",
            Map.of("url", server.url(database)),
            "lake",
            Map.of(
                "catalog", CountingCatalog.properties(folder.resolve("lockstep"), catalogMillis)),
            "parallelism",
            scenario.parallelism(),
            "visibility-delay",
            "0s");
    Path file = Files.writeString(folder.resolve("lockstep.yaml"), Json.write(config));
    String name = "lockstep-" + phase;
    Figures measured = java(name, "", LockstepRun.class, file.toString(), goal.name());
    long commit =
        COMMITTED
            .matcher(Files.readString(folder.resolve(name + ".log")))
            .results()
            .mapToLong(found -> Long.parseLong(found.group(1)))
            .max()
            .orElse(0);
    figures.put(new Step(phase, LOCKSTEP), measured.withCommit(commit / 1e3));
  }

  private void upserts(String phase, boolean snapshot) throws IOException {
    UpsertRun.Order order =
        new UpsertRun.Order(
            server.port(),
            server.password(),
            database,
            folder.resolve("upserts").toString(),
            scenario,
            snapshot);
    Path file = Files.writeString(folder.resolve("upserts.json"), Json.write(order));
    figures.put(
        new Step(phase, UPSERTS),
        java(
            "upserts-" + phase,
            System.getProperty("connectors") + "/*:",
            UpsertRun.class,
            file.toString()));
  }

  /** Words in BENCH_OPTS go to each contender's Java, such as those that start a profiler. */
  private Figures java(String name, String firstOnClassPath, Class<?> main, String... arguments)
      throws IOException {
    List<String> command = new ArrayList<>(JAVA);
    if (main == LockstepRun.class) {
      command.add("-Xmx1g");
    }
    Optional.ofNullable(System.getenv("BENCH_OPTS"))
        .ifPresent(words -> command.addAll(List.of(words.replace("{}", name).split(" "))));
    command.addAll(
        List.of("-cp", firstOnClassPath + System.getProperty("java.class.path"), main.getName()));
    command.addAll(List.of(arguments));
    Path out = folder.resolve(name + ".json");
    double cpu = serverCpu();
    execute(new ProcessBuilder(command).redirectOutput(out.toFile()), name);
    return Json.read(
            Files.readAllLines(out).stream()
                .filter(line -> line.startsWith("{"))
                .findFirst()
                .orElseThrow(),
            Figures.class)
        .withServerCpu(serverCpu() - cpu);
  }

  /**
   * Of all the server's processes so far. Linux adds that of one that has ended to its parent's.
   */
  private double serverCpu() throws IOException {
    try (Connection connection = server.connect("postgres")) {
      long pid = Queries.number(connection, "SELECT pg_backend_pid()");
      ProcessHandle postmaster = ProcessHandle.of(pid).flatMap(ProcessHandle::parent).orElseThrow();
      String[] stat =
          Files.readString(Path.of("/proc/" + postmaster.pid() + "/stat")).split(" ", -1);
      double ended = (Long.parseLong(stat[15]) + Long.parseLong(stat[16])) / TICKS_PER_SECOND;
      return ended
          + postmaster
                  .children()
                  .flatMap(child -> child.info().totalCpuDuration().stream())
                  .mapToLong(Duration::toMillis)
                  .sum()
              / 1e3;
    } catch (SQLException e) {
      throw new IOException(e);
    }
  }

  private void client(String phase, String program, String... arguments) throws IOException {
    ProcessBuilder command = Clients.command(server, program, arguments);
    command.command().add("--dbname=" + database);
    double cpu = serverCpu();
    long start = System.nanoTime();
    execute(command, program);
    figures.put(
        new Step(phase, CLIENT),
        new Figures((System.nanoTime() - start) / 1e9, 0, 0, 0, 0, 0, serverCpu() - cpu));
  }

  private void execute(ProcessBuilder command, String name) throws IOException {
    Path log = folder.resolve(name + ".log");
    Process process = command.directory(folder.toFile()).redirectError(log.toFile()).start();
    if (process
        .onExit()
        .completeOnTimeout(process, PATIENCE_MINUTES, TimeUnit.MINUTES)
        .join()
        .isAlive()) {
      process.destroyForcibly();
      throw new IOException(
          name + " did not end within " + PATIENCE_MINUTES + " minutes; see " + log);
    } else if (process.exitValue() != 0) {
      throw new IOException(name + " failed:\n" + Files.readString(log));
    }
  }
}
