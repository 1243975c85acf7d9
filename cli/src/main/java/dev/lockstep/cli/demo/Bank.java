package dev.lockstep.cli.demo;

import static java.util.Objects.requireNonNull;

import dev.lockstep.ddl.Sql;
import java.io.IOException;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

/**
 * The demo's application. Each transfer changes three tables, and leaves the sum of money as it
 * was.
 */
public final class Bank implements AutoCloseable {
  private static final int ACCOUNTS = 1000;
  private static final Duration PAUSE = Duration.ofMillis(4);

  private final Connection connection;
  private final Random random = new Random();
  private final ScheduledExecutorService teller = Executors.newSingleThreadScheduledExecutor();
  private @Nullable Future<?> transfers;

  public Bank(Connection connection) throws SQLException {
    this.connection = connection;
    execute(Sql.load(Bank.class, "bank", Map.of()));
  }

  public static String migration() {
    return Sql.load(Bank.class, "migration", Map.of());
  }

  public void open() {
    transfers =
        teller.scheduleWithFixedDelay(this::transfer, 0, PAUSE.toMillis(), TimeUnit.MILLISECONDS);
  }

  private void transfer() {
    try {
      execute(
          String.format(
              Locale.ROOT,
              "CALL transfer(%d, %d, %d)",
              1 + random.nextInt(ACCOUNTS),
              1 + random.nextInt(ACCOUNTS),
              1 + random.nextInt(20)));
    } catch (SQLException e) {
      throw new IllegalStateException("a transfer failed", e);
    }
  }

  public synchronized void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  public synchronized void copy(String statement, String rows) throws SQLException, IOException {
    connection.unwrap(PGConnection.class).getCopyAPI().copyIn(statement, new StringReader(rows));
  }

  /** By the server's clock, which dates its commits. */
  public synchronized Instant now() throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("SELECT clock_timestamp()")) {
      row.next();
      return row.getTimestamp(1).toInstant();
    }
  }

  public synchronized Totals totals() throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery(Totals.sql("public"))) {
      return Totals.read(row);
    }
  }

  /** Returns after the last transfer, and throws if one has failed. */
  public void stop() throws InterruptedException, ExecutionException {
    if (requireNonNull(transfers).isDone()) {
      transfers.get();
    }
    teller.shutdown();
    teller.awaitTermination(1, TimeUnit.MINUTES);
  }

  @Override
  public void close() throws SQLException {
    teller.shutdownNow();
    connection.close();
  }
}
