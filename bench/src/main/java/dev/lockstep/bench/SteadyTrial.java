package dev.lockstep.bench;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.job.Goal;
import dev.lockstep.mirror.config.ConfigFile;
import dev.lockstep.sink.lake.Lake;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;

/** One contender under a {@link PacedLoad}: its first copy, the timed window, and an audit. */
final class SteadyTrial {
  static final Scenario SCENARIO =
      new Scenario("steady", Scenario.Mix.MIXED, 1, 100_000, 0, true, 2, 0);

  private static final String TABLE = SCENARIO.tableNames().get(0);
  private static final Duration POLL_PERIOD = Duration.ofSeconds(1);

  /** The second transaction finds nothing to delete. Each one after it has the whole mix. */
  private static final int WARM_UP_TRANSACTIONS = 2;

  /**
   * What happened within the window.
   *
   * @param peakMegabytes since the job's start
   * @param applies how many of Lockstep's applies ended
   */
  record Result(
      double changesPerSecond,
      PacedLoad.Result load,
      double cpuSeconds,
      long peakMegabytes,
      double senderCpuSeconds,
      long applies) {}

  private final SourceDatabase source;
  private final Contenders contenders;
  private final Duration window;

  SteadyTrial(SourceDatabase source, Path folder, Duration window) throws IOException {
    this.source = source;
    this.contenders = new Contenders(source, folder);
    this.window = window;
  }

  /**
   * @param settings keys of the config that are not to have their defaults
   */
  Result lockstep(Map<String, String> settings) throws IOException, SQLException {
    contenders.startLockstep("copy", Goal.SYNC, 0, settings).awaitSuccess();
    Result result;
    try (Lake lake = Lake.open(ConfigFile.load(contenders.lockstepConfig()).resolve().lake());
        Program job = contenders.startLockstep("steady", Goal.RUN, 0, settings)) {
      MirroredTable table = lake.batches().latest().orElseThrow().end().tables().get(0);
      String id = table.shape().columns().get(0).changelogName();
      result = stream(job, new CommittedIds(lake.load(lake.changelogId(table.id())), id));
    }
    source.awaitFreeSlots();
    contenders.startLockstep("apply", Goal.SYNC, 0, settings).awaitSuccess();
    Audit.check(source.connection(), contenders.lockstepLake(), SCENARIO);
    return result;
  }

  Result upserts() throws IOException, SQLException {
    contenders.copyWithUpserts();
    try (CountingCatalog catalog = CountingCatalog.open(contenders.upsertsLake())) {
      Table table = catalog.loadTable(TableIdentifier.of("public", TABLE));
      Result result;
      try (Program job = contenders.startUpserts("steady", UpsertRun.Input.STREAM)) {
        result = stream(job, new CommittedIds(table, "id"));
      }
      Audit.checkUpsertSums(source.connection(), catalog, TABLE);
      return result;
    }
  }

  /** Returns when the lake has caught up. */
  private Result stream(Program job, CommittedIds lake) throws IOException, SQLException {
    source.execute(SCENARIO.transactions(0, WARM_UP_TRANSACTIONS));
    source.execute("CHECKPOINT");
    awaitId(job, lake, SCENARIO.rows() + (long) WARM_UP_TRANSACTIONS * SCENARIO.mix().inserts);
    Result result = measure(job, lake);
    source.execute(SCENARIO.script("last-row.sql"));
    awaitId(job, lake, Scenario.LAST_ID);
    return result;
  }

  private Result measure(Program job, CommittedIds lake) throws IOException, SQLException {
    ProcessHandle process = job.process().toHandle();
    WalSenders senders = new WalSenders(source.connection());
    PacedLoad load = new PacedLoad(source, WARM_UP_TRANSACTIONS);
    FutureTask<PacedLoad.Result> loading = new FutureTask<>(() -> load.run(window));
    long appliesBefore = LockstepLog.applies(job.logged());
    double cpuBefore = Usage.cpuSeconds(process).orElseThrow();
    double senderBefore = senders.cpuSeconds();
    double sender = senderBefore;
    long transactions = WARM_UP_TRANSACTIONS;
    Instant start = Instant.now();
    Threads.daemon("load", loading).start();
    for (long poll = 1; poll <= window.dividedBy(POLL_PERIOD); poll++) {
      Threads.sleepUntil(start.plus(POLL_PERIOD.multipliedBy(poll)));
      job.requireAlive();
      if (loading.isDone()) {
        Threads.join(loading); // A load that has failed ends the trial at once.
      }
      transactions = (lake.highest() - SCENARIO.rows()) / SCENARIO.mix().inserts;
      load.lakeHas(transactions);
      sender = senders.cpuSeconds();
    }
    double seconds = Duration.between(start, Instant.now()).toMillis() / 1e3;
    double cpu = Usage.cpuSeconds(process).orElseThrow() - cpuBefore;
    long peak = Usage.peakMegabytes(process);
    long applies = LockstepLog.applies(job.logged()) - appliesBefore;
    long changes = (transactions - WARM_UP_TRANSACTIONS) * SCENARIO.mix().size();
    return new Result(
        changes / seconds, Threads.join(loading), cpu, peak, sender - senderBefore, applies);
  }

  private static void awaitId(Program job, CommittedIds lake, long id) throws IOException {
    Instant deadline = Instant.now().plus(Program.TIME_LIMIT);
    while (lake.highest() < id) {
      job.requireAlive();
      if (Instant.now().isAfter(deadline)) {
        throw new IOException(
            job.name() + " has not committed the id " + id + ":\n" + job.logged());
      }
      Threads.sleep(POLL_PERIOD);
    }
  }
}
