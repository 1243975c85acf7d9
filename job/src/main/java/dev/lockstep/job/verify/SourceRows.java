package dev.lockstep.job.verify;

import static java.util.stream.Collectors.joining;

import dev.lockstep.ddl.Sql;
import dev.lockstep.job.config.SourceConfig;
import dev.lockstep.job.sql.Queries;
import dev.lockstep.sink.lake.Threads;
import dev.lockstep.sink.row.Cells;
import dev.lockstep.sink.row.Values;
import dev.lockstep.sink.state.Column;
import dev.lockstep.sink.state.MirroredTable;
import dev.lockstep.sink.state.SourceSnapshot;
import dev.lockstep.sink.value.CopyText;
import dev.lockstep.sink.value.ValueParser;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/**
 * Reads whole tables of the source, each in a snapshot of its own so that it holds one lock at a
 * time. A second session watches whether that lock keeps anyone waiting, and then cancels the
 * first.
 */
final class SourceRows implements AutoCloseable {
  private static final Duration PAUSE = Duration.ofMillis(200);
  private static final int LOCK_ATTEMPTS = 25;
  private static final String LOCKED = "55P03";
  private static final String CANCELLED = "57014";

  private static final String GIVE_WAY =
      "SELECT pg_cancel_backend(%1$d) FROM pg_locks WHERE NOT granted AND %1$d = ANY (pg_blocking_pids(pid)) LIMIT 1";

  private final SourceConfig source;
  private final Connection reader;
  private final ScheduledExecutorService watcher = Executors.newSingleThreadScheduledExecutor();
  private @Nullable Connection watching;

  SourceRows(SourceConfig source) {
    this.source = source;
    this.reader = source.connect();
  }

  /** Gives each row with the table's current columns, and returns the snapshot that saw them. */
  SourceSnapshot read(MirroredTable table, Consumer<Values> rows) {
    try (Statement statement = reader.createStatement()) {
      PGConnection postgres = reader.unwrap(PGConnection.class);
      String name = Sql.qualified(table.source().schema(), table.source().name());
      Future<?> watch = watch(postgres.getBackendPID());
      try {
        // A snapshot from before a rewrite would read no rows, so the lock comes first.
        lock(statement, (table.source().partitioned() ? "" : "ONLY ") + name);
        SourceSnapshot snapshot =
            SourceSnapshot.parse(Queries.text(reader, "SELECT pg_current_snapshot()"));
        for (String leaf :
            Queries.list(
                reader,
                row -> row.getString(1),
                Sql.load(
                    SourceRows.class,
                    "leaves",
                    Map.of("table", Long.toString(table.source().oid()))))) {
          copy(postgres, leaf, table.columns(), rows);
        }
        return snapshot;
      } finally {
        watch.cancel(false);
        if (!reader.isClosed()) {
          statement.execute("ROLLBACK");
        }
      }
    } catch (SQLException e) {
      throw explain(e);
    }
  }

  private Future<?> watch(int pid) {
    if (watching == null) {
      watching = source.connect();
    }
    Connection session = watching;
    Runnable look =
        () -> {
          try (Statement statement = session.createStatement()) {
            statement.execute(GIVE_WAY.formatted(pid));
          } catch (SQLException e) {
            // Unwatched, the reader could keep the application waiting.
            abort(reader);
          }
        };
    return watcher.scheduleWithFixedDelay(
        look, PAUSE.toMillis(), PAUSE.toMillis(), TimeUnit.MILLISECONDS);
  }

  private static void lock(Statement statement, String table) throws SQLException {
    for (int attempt = 1; ; attempt++) {
      statement.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
      try {
        statement.execute("LOCK TABLE " + table + " IN ACCESS SHARE MODE NOWAIT");
        return;
      } catch (SQLException e) {
        if (attempt == LOCK_ATTEMPTS || !Queries.is(e, LOCKED)) {
          throw e;
        }
        statement.execute("ROLLBACK");
        Threads.sleep(PAUSE);
      }
    }
  }

  private static void copy(
      PGConnection postgres, String leaf, List<Column> columns, Consumer<Values> rows)
      throws SQLException {
    String names =
        columns.stream().map(column -> Sql.identifier(column.sourceName())).collect(joining(", "));
    ValueParser[] parsers =
        columns.stream().map(column -> ValueParser.of(column.type())).toArray(ValueParser[]::new);
    CopyText fields = new CopyText(parsers.length);
    Cells row = new Cells(parsers.length);
    CopyOut copy =
        postgres
            .getCopyAPI()
            .copyOut("COPY (SELECT " + names + " FROM ONLY " + leaf + ") TO STDOUT");
    try {
      for (byte[] line = copy.readFromCopy(); line != null; line = copy.readFromCopy()) {
        fields.split(line);
        for (int i = 0; i < parsers.length; i++) {
          row.parse(i, parsers[i], line, fields.offset(i), fields.length(i));
        }
        rows.accept(row);
      }
    } catch (IllegalArgumentException e) {
      throw new Unsettled("its rows do not have the lake's types: " + e.getMessage());
    } finally {
      abandon(postgres, copy);
    }
  }

  /** The session takes no other command until its COPY has ended. */
  private static void abandon(PGConnection postgres, CopyOut copy) throws SQLException {
    if (copy.isActive()) {
      postgres.cancelQuery();
      while (copy.isActive()) {
        copy.readFromCopy();
      }
    }
  }

  private static RuntimeException explain(SQLException failure) {
    if (Queries.is(failure, LOCKED, CANCELLED)) {
      return new Unsettled("it gave way to statements that lock the table");
    } else if (Queries.is(failure, "42P01", "42703", "3F000")) {
      return new Unsettled("the source does not have it under the names that the lake knows");
    }
    return Queries.failure("cannot read the source", failure);
  }

  private static void abort(Connection connection) {
    try {
      connection.abort(Runnable::run);
    } catch (SQLException e) {
      throw explain(e);
    }
  }

  @Override
  public void close() {
    watcher.shutdownNow();
    try {
      reader.close();
      if (watching != null) {
        watching.close();
      }
    } catch (SQLException e) {
      throw explain(e);
    }
  }
}
