package dev.lockstep.bench;

import static java.util.stream.Collectors.joining;

import dev.lockstep.job.Goal;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.sandbox.LocalPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.Map;

/** One scenario on a fresh database: every contender copies it, then reads the same backlog. */
final class Trial {
  static final String CLIENT = "PostgreSQL";
  static final String COPY = "copy";
  static final String CAPTURE = "capture";
  static final String APPLY = "apply";

  /** One line of the report. */
  record Step(String phase, String contender) {}

  private final SourceDatabase source;
  private final LocalPostgres server;
  private final Scenario scenario;
  private final Path folder;
  private final Contenders contenders;
  private final Map<Step, Figures> figures = new LinkedHashMap<>();

  private Trial(SourceDatabase source, Path folder) throws IOException {
    this.source = source;
    this.server = source.server();
    this.scenario = source.scenario();
    this.folder = folder;
    this.contenders = new Contenders(source, folder);
  }

  static Map<Step, Figures> run(LocalPostgres server, Scenario scenario, Path folder)
      throws IOException, SQLException {
    try (SourceDatabase source = SourceDatabase.create(server, scenario, folder)) {
      Trial trial = new Trial(source, folder);
      trial.copy();
      trial.backlog();
      trial.stream();
      trial.audit();
      return trial.figures;
    }
  }

  private void copy() throws IOException, SQLException {
    source.execute(
        "CREATE PUBLICATION everything FOR TABLE " + String.join(", ", scenario.tableNames()));
    source.execute("CHECKPOINT");
    client(
        COPY,
        "psql",
        "-Xqc",
        scenario.tableNames().stream()
            .map(table -> "COPY " + table + " TO STDOUT")
            .collect(joining(";")));
    lockstep(COPY, Goal.SYNC, 0);
    if (scenario.rival()) {
      figures.put(new Step(COPY, Contenders.UPSERTS), contenders.copyWithUpserts());
    }
    source.createSlot(source.name());
  }

  private void backlog() throws IOException, SQLException {
    int transactions = scenario.changes() / scenario.mix().size();
    if (scenario.mix() == Scenario.Mix.SMALL) {
      Path script =
          Files.writeString(folder.resolve("pgbench.sql"), scenario.script("pgbench.sql"));
      execute(
          "pgbench",
          "-nMprepared",
          "-f" + script,
          "-Drows=" + scenario.rows(),
          "-t" + transactions,
          source.name());
    } else {
      source.execute(scenario.transactions(0, transactions));
    }
    source.execute(scenario.script("last-row.sql"));
    source.execute("CHECKPOINT");
  }

  private void stream() throws IOException, SQLException {
    client(
        CAPTURE,
        "pg_recvlogical",
        "--slot=" + source.name(),
        "--start",
        "--endpos=" + Queries.text(source.connection(), "SELECT pg_current_wal_lsn()"),
        "--fsync-interval=0",
        "--file=/dev/null",
        "-oproto_version=1",
        "-opublication_names=everything");
    lockstep(CAPTURE, Goal.CAPTURE, scenario.catalogMillis());
    lockstep(APPLY, Goal.SYNC, 0);
    if (scenario.rival()) {
      figures.put(
          new Step(CAPTURE, Contenders.UPSERTS),
          contenders.measure(() -> contenders.startUpserts(CAPTURE, UpsertRun.Input.BACKLOG)));
    }
  }

  private void audit() throws SQLException {
    Audit.check(source.connection(), contenders.lockstepLake(), scenario);
    if (scenario.rival()) {
      Audit.check(source.connection(), contenders.upsertsLake(), scenario);
    }
  }

  private void lockstep(String phase, Goal goal, int catalogMillis)
      throws IOException, SQLException {
    Map<String, String> settings = Map.of("visibility-delay", "0s");
    figures.put(
        new Step(phase, Contenders.LOCKSTEP),
        contenders.measure(() -> contenders.startLockstep(phase, goal, catalogMillis, settings)));
  }

  private void client(String phase, String program, String... arguments)
      throws IOException, SQLException {
    ProcessBuilder command = Clients.command(server, program, arguments);
    command.command().add("--dbname=" + source.name());
    double before = Usage.serverCpuSeconds(server);
    long start = System.nanoTime();
    Program.start(command, folder, program).awaitSuccess();
    double seconds = (System.nanoTime() - start) / 1e9;
    figures.put(
        new Step(phase, CLIENT),
        new Figures(seconds, 0, 0, 0, 0, 0, Usage.serverCpuSeconds(server) - before));
  }

  private void execute(String program, String... arguments) throws IOException {
    Program.start(Clients.command(server, program, arguments), folder, program).awaitSuccess();
  }
}
