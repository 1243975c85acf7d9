package dev.lockstep.bench;

import static java.util.stream.Collectors.joining;

import dev.lockstep.core.json.Json;
import dev.lockstep.sandbox.LocalPostgres;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.function.BooleanSupplier;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamStatementSet;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expressions;
import org.slf4j.LoggerFactory;

/**
 * One run of the Flink CDC connector into Iceberg's upsert sink, in Flink SQL, as a process. It
 * checkpoints as often as Lockstep ends a batch, and a run that has an end also does so as soon as
 * its input stops, so that no waiting counts against it.
 */
public final class UpsertRun {
  private static final String COLUMNS =
      "(id BIGINT, customer INT, status STRING, total DECIMAL(12, 2), weight DOUBLE, paid BOOLEAN, placed TIMESTAMP(6), due DATE, reference STRING, note STRING, %s NOT ENFORCED)";
  private static final Duration QUIET = Duration.ofMillis(100);

  /** What a run reads. */
  enum Input {
    /** The rows of the tables. */
    TABLES,
    /** Their slots, up to the last row of the backlog. */
    BACKLOG,
    /** Their slots, until the process is killed, with only the regular checkpoints. */
    STREAM
  }

  record Order(
      int port, String password, String database, String lake, Scenario scenario, Input input) {
    boolean snapshot() {
      return input == Input.TABLES;
    }
  }

  private UpsertRun() {}

  static String slot(String database, String table) {
    return "cdc_" + database + "_" + table;
  }

  public static void main(String[] arguments) throws Exception {
    // Flink's threads would keep a failed run alive.
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, failure) -> {
              LoggerFactory.getLogger(UpsertRun.class).error("the run failed", failure);
              Runtime.getRuntime().halt(1);
            });
    Order order = Json.read(Files.readString(Path.of(arguments[0])), Order.class);
    Configuration settings =
        Configuration.fromMap(
            Map.of(
                "parallelism.default", Integer.toString(order.scenario().parallelism()),
                "execution.checkpointing.interval", "5s",
                "execution.checkpointing.storage", "filesystem",
                "execution.checkpointing.dir",
                    Path.of(order.lake(), "checkpoints").toUri().toString(),
                "restart-strategy.type", "none",
                "pipeline.object-reuse", "true",
                "table.exec.sink.upsert-materialize", "NONE",
                "metrics.reporter.rows.factory.class", RowCounter.class.getName(),
                "rest.bind-address", "127.0.0.1",
                "rest.bind-port", "0"));
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(settings);
    plan(StreamTableEnvironment.create(env), order);
    MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(settings)
                .setCommonBindAddress("127.0.0.1")
                .setNumSlotsPerTaskManager(order.scenario().parallelism())
                .build());
    cluster.start();
    CountingCatalog catalog = CountingCatalog.open(Path.of(order.lake()));
    List<Table> tables =
        order.scenario().tableNames().stream()
            .map(name -> catalog.loadTable(TableIdentifier.of("public", name)))
            .toList();
    JobID job = cluster.submitJob(env.getStreamGraph().getJobGraph()).get().getJobID();
    if (order.input() == Input.STREAM) {
      throw ended(cluster, job);
    }
    Figures start = Figures.now();
    awaitCommit(cluster, job, () -> tables.stream().allMatch(table -> isComplete(table, order)));
    System.out.println(Json.write(Figures.now().less(start)));
    Runtime.getRuntime().halt(0);
  }

  private static void awaitCommit(MiniCluster cluster, JobID job, BooleanSupplier complete)
      throws InterruptedException, ExecutionException {
    for (long before = 0; ; ) {
      Thread.sleep(QUIET.toMillis());
      long records = RowCounter.records();
      if (records > 0 && records == before) {
        if (complete.getAsBoolean()) {
          return;
        }
        cluster.triggerCheckpoint(job).exceptionally(notRunning -> "").get();
      }
      if (cluster.getJobStatus(job).get() == JobStatus.FAILED) {
        throw ended(cluster, job);
      }
      before = records;
    }
  }

  /** Waits for the job to end, which it does only when something is wrong. */
  private static IllegalStateException ended(MiniCluster cluster, JobID job)
      throws InterruptedException, ExecutionException {
    return new IllegalStateException(
        "the job ended", cluster.requestJobResult(job).get().getSerializedThrowable().orElse(null));
  }

  /** Looks at metadata only, and keeps its own requests out of the count. */
  private static boolean isComplete(Table table, Order order) {
    long catalog = CountingCatalog.REQUESTS.get();
    table.refresh();
    CountingCatalog.REQUESTS.set(catalog);
    Snapshot snapshot = table.currentSnapshot();
    if (snapshot == null || order.snapshot()) {
      return snapshot != null
          && Long.parseLong(snapshot.summary().getOrDefault("total-records", "0"))
              >= order.scenario().rows();
    }
    long store = CountingFileIO.REQUESTS.get();
    boolean ended =
        table
            .newScan()
            .filter(Expressions.equal("id", Scenario.LAST_ID))
            .planFiles()
            .iterator()
            .hasNext();
    CountingFileIO.REQUESTS.set(store);
    return ended;
  }

  private static void plan(StreamTableEnvironment sql, Order order) {
    sql.executeSql(
        "CREATE CATALOG lockstep WITH ('type' = 'iceberg', "
            + options(CountingCatalog.properties(Path.of(order.lake()), 0))
            + ")");
    sql.executeSql("CREATE DATABASE IF NOT EXISTS lockstep.`public`");
    String columns =
        COLUMNS.formatted(
            order.scenario().mix().hasRandomKey()
                ? "uid STRING, PRIMARY KEY (uid)"
                : "PRIMARY KEY (id)");
    StreamStatementSet inserts = sql.createStatementSet();
    for (String table : order.scenario().tableNames()) {
      sql.executeSql(
          "CREATE TABLE " + table + columns + " WITH (" + options(source(order, table)) + ")");
      sql.executeSql(
          "CREATE TABLE IF NOT EXISTS lockstep.`public`."
              + table
              + columns
              + " WITH ('format-version' = '2', 'write.upsert.enabled' = 'true', 'write.parquet.compression-level' = '1')");
      // A snapshot has each key once, so it needs no deletes.
      inserts.addInsertSql(
          "INSERT INTO lockstep.`public`.%s /*+ OPTIONS('upsert-enabled' = '%s') */ SELECT * FROM %1$s"
              .formatted(table, !order.snapshot()));
    }
    inserts.attachAsDataStream();
  }

  private static Map<String, String> source(Order order, String table) {
    return Map.ofEntries(
        Map.entry("connector", "postgres-cdc"),
        Map.entry("hostname", LocalPostgres.HOST),
        Map.entry("port", Integer.toString(order.port())),
        Map.entry("username", LocalPostgres.USER),
        Map.entry("password", order.password()),
        Map.entry("database-name", order.database()),
        Map.entry("schema-name", "public"),
        Map.entry("table-name", table),
        Map.entry(
            "slot.name", slot(order.database(), table) + (order.snapshot() ? "_snapshot" : "")),
        Map.entry("decoding.plugin.name", "pgoutput"),
        Map.entry(
            "changelog-mode",
            order.snapshot() || order.scenario().mix().hasFullIdentity() ? "all" : "upsert"),
        Map.entry("scan.startup.mode", order.snapshot() ? "snapshot" : "committed-offset"),
        Map.entry("scan.incremental.snapshot.enabled", "true"),
        Map.entry("scan.incremental.snapshot.backfill.skip", "true"),
        Map.entry("scan.incremental.snapshot.chunk.size", "50000"),
        Map.entry("scan.snapshot.fetch.size", "8192"),
        Map.entry("debezium.publication.name", table),
        Map.entry("debezium.publication.autocreate.mode", "disabled"),
        Map.entry("debezium.max.batch.size", "8192"),
        Map.entry("debezium.max.queue.size", "32768"),
        Map.entry("debezium.poll.interval.ms", "20"));
  }

  private static String options(Map<String, String> options) {
    return options.entrySet().stream()
        .map(
            option ->
                "'%s' = '%s'".formatted(option.getKey(), option.getValue().replace("'", "''")))
        .collect(joining(", "));
  }
}
