package dev.lockstep.cli;

import dev.lockstep.cli.demo.Bank;
import dev.lockstep.cli.demo.DemoFolder;
import dev.lockstep.cli.demo.Totals;
import dev.lockstep.cli.query.AsOf;
import dev.lockstep.cli.query.Format;
import dev.lockstep.cli.query.LakeQuery;
import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.state.TableStatus;
import dev.lockstep.job.EmbeddedJob;
import dev.lockstep.job.Goal;
import dev.lockstep.mirror.config.PortableConfig;
import dev.lockstep.sandbox.LocalPostgres;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.Watermarks;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Shows that live views stay exact while money moves and the schema changes. */
@Command(
    name = "demo",
    description = "Starts a throw-away PostgreSQL and mirrors it. Needs no config.")
public final class DemoCommand extends Subcommand {
  private static final int READS = 4;
  private static final Duration STEP_TIMEOUT = Duration.ofMinutes(3);
  private static final Duration PAUSE = Duration.ofMillis(500);
  private static final String TO_UNDO = "SELECT * FROM public_live.savings";
  private static final String TO_TRY =
      "SELECT currency, count(*) AS transfers, sum(cents) AS cents FROM public_live.transfers GROUP BY 1";

  @Option(
      names = "--folder",
      paramLabel = "DIR",
      description = "Where to leave the lake. Default: lockstep-demo")
  private Path path = Path.of("lockstep-demo");

  private CompletableFuture<Void> running = new CompletableFuture<>();
  private long money;

  @Override
  public Integer call() throws IOException, SQLException, InterruptedException, ExecutionException {
    DemoFolder folder = new DemoFolder(path);
    folder.clear();
    // The job's line for each batch would break up the table of totals.
    System.getProperties().putIfAbsent("org.slf4j.simpleLogger.log.dev.lockstep", "warn");
    out().println("Starting a throw-away PostgreSQL with a small bank in it.");
    try (LocalPostgres server = startServer();
        Bank bank = new Bank(server.connect("postgres"))) {
      PortableConfig config = folder.write(server.url("postgres"));
      money = bank.totals().money();
      bank.open();
      out().println("Starting the mirror, while money moves from checking to savings.");
      try (Lake lake = Lake.open(config.resolve().lake());
          EmbeddedJob job = EmbeddedJob.start(config, Goal.RUN);
          LakeQuery query = new LakeQuery(lake)) {
        running = CompletableFuture.runAsync(job::await);
        show(bank, lake, query);
        undo(bank, query);
      }
    }
    out().format("\nThe server is gone, and the lake is in %s. Try:\n\n", path);
    out()
        .println("  " + Shell.lockstep("query", List.of("-c", folder.config().toString(), TO_TRY)));
    return 0;
  }

  private static LocalPostgres startServer() {
    try {
      return LocalPostgres.start();
    } catch (IOException e) {
      throw LockstepException.refused(
          "cannot start PostgreSQL: " + e.getMessage(),
          "install it, or set " + LocalPostgres.BIN_VARIABLE + " to the folder of its initdb");
    }
  }

  private void show(Bank bank, Lake lake, LakeQuery query)
      throws SQLException, InterruptedException, ExecutionException {
    await("copy the bank", () -> Optional.of(lake).filter(DemoCommand::isLive));
    out()
        .format(
            "\nEach line is one query over three live views in the lake. The total must not move.\n\n");
    out().println(Totals.HEADING);
    watch(query, 0);

    out().format("\nA migration, in mid-flight:\n\n");
    out().format("%s\n", Bank.migration().indent(2));
    bank.execute(Bank.migration());
    watch(query, bank.totals().transfers());

    bank.stop();
    Totals source = bank.totals();
    Totals mirrored = read(query, source.transfers());
    out().format("\nThe transfers have stopped.\n\n");
    out().println(source.line() + "  in PostgreSQL");
    out().println(mirrored.line() + "  in the lake");
    if (!mirrored.equals(source)) {
      throw wrong();
    }
  }

  private void undo(Bank bank, LakeQuery query)
      throws SQLException, IOException, InterruptedException, ExecutionException {
    Totals right = bank.totals();
    Instant before = bank.now();
    out().format("\nA mistake: DELETE FROM savings;\n\n");
    bank.execute("DELETE FROM savings");
    out().println(bank.totals().line() + "  in PostgreSQL");
    await(
        "show the mistake",
        () -> Optional.of(query.rows(TO_UNDO + " LIMIT 1")).filter(List::isEmpty));
    out().format("\nThe lake still has every moment, so one pipe undoes it:\n\n");
    out()
        .println(
            "  "
                + Shell.lockstep(
                    "query", List.of("--as-of", before.toString(), "--format", "copy", TO_UNDO))
                + " \\");
    out().format("    | psql -c 'COPY savings FROM STDIN'\n\n");
    StringWriter rows = new StringWriter();
    Format.COPY.print(query.asOf(new AsOf.Time(before)), TO_UNDO, new PrintWriter(rows));
    bank.copy("COPY savings FROM STDIN", rows.toString());
    out().println(bank.totals().line() + "  in PostgreSQL");
    if (!bank.totals().equals(right)) {
      throw wrong();
    }
    query.asOf(new AsOf.Now());
    await(
        "show the rows again",
        () -> Optional.of(query.rows(TO_UNDO + " LIMIT 1")).filter(found -> !found.isEmpty()));
  }

  private static boolean isLive(Lake lake) {
    List<TableStatus> tables =
        lake.batches()
            .latest()
            .map(batch -> TableStatus.of(batch, lake.latestRound()))
            .orElse(List.of());
    Watermarks.Published published = new Watermarks(lake).read();
    return !tables.isEmpty()
        && tables.stream()
            .allMatch(
                table ->
                    table.state() == TableStatus.State.LIVE
                        && published.visible(table.table().id(), Instant.now()).isPresent());
  }

  private void watch(LakeQuery query, long after) throws InterruptedException, ExecutionException {
    long transfers = after;
    for (int i = 0; i < READS; i++) {
      Totals totals = read(query, transfers + 1);
      out().println(totals.line());
      transfers = totals.transfers();
    }
  }

  /** Waits for so many transfers to show. Every answer on the way must add up. */
  private Totals read(LakeQuery query, long transfers)
      throws InterruptedException, ExecutionException {
    return await(
        "show new transfers",
        () -> totals(query).filter(totals -> totals.transfers() >= transfers));
  }

  private Optional<Totals> totals(LakeQuery query) {
    Totals totals;
    try {
      totals = query.run(Totals.sql("public_live"), Totals::read);
    } catch (LockstepException e) {
      if (e.kind() == LockstepException.Kind.EXTERNAL) {
        return Optional.empty();
      }
      throw e;
    }
    if (totals.money() != money) {
      out().println(totals.line());
      throw wrong();
    }
    return Optional.of(totals);
  }

  private <T> T await(String what, Supplier<Optional<T>> attempt)
      throws InterruptedException, ExecutionException {
    Instant deadline = Instant.now().plus(STEP_TIMEOUT);
    while (Instant.now().isBefore(deadline) && !running.isDone()) {
      Optional<T> result = attempt.get();
      if (result.isPresent()) {
        return result.get();
      }
      Thread.sleep(PAUSE.toMillis());
    }
    if (running.isDone()) {
      running.get();
    }
    throw LockstepException.refused("the mirror did not " + what, "see the log above");
  }

  private static LockstepException wrong() {
    return LockstepException.refused(
        "the lake shows a state that the bank never had", "this is a bug: please report it");
  }
}
