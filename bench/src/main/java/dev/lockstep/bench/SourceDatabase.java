package dev.lockstep.bench;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.sandbox.LocalPostgres;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;

/** A fresh database with a scenario's tables and first rows, which is dropped when it is closed. */
record SourceDatabase(LocalPostgres server, String name, Scenario scenario, Connection connection)
    implements AutoCloseable {
  private static final Duration RELEASE_LIMIT = Duration.ofMinutes(1);
  private static final String ACTIVE_SLOTS =
      "SELECT count(*) FROM pg_replication_slots WHERE active AND database = current_database()";

  /** The database is named after the folder of its trial. */
  static SourceDatabase create(LocalPostgres server, Scenario scenario, Path folder)
      throws IOException, SQLException {
    String name = folder.getFileName().toString().replace('-', '_');
    try (Connection maintenance = server.connect("postgres")) {
      Queries.execute(maintenance, "CREATE DATABASE " + name);
    }
    SourceDatabase database = new SourceDatabase(server, name, scenario, server.connect(name));
    database.execute(scenario.script("schema.sql"));
    database.execute("VACUUM (FREEZE, ANALYZE)");
    return database;
  }

  void execute(String sql) throws SQLException {
    Queries.execute(connection, sql);
  }

  void createSlot(String slot) throws SQLException {
    Queries.text(
        connection,
        "SELECT slot_name FROM pg_create_logical_replication_slot(?, 'pgoutput')",
        slot);
  }

  /** The server holds the slot of a killed job until it notices that the connection has ended. */
  void awaitFreeSlots() throws SQLException {
    Instant deadline = Instant.now().plus(RELEASE_LIMIT);
    while (Queries.number(connection, ACTIVE_SLOTS) > 0) {
      if (Instant.now().isAfter(deadline)) {
        throw new IllegalStateException("a slot of " + name + " is still in use");
      }
      Threads.sleep(Duration.ofMillis(20));
    }
  }

  @Override
  public void close() throws SQLException {
    try (connection) {
      awaitFreeSlots();
    }
    try (Connection maintenance = server.connect("postgres")) {
      Queries.execute(maintenance, "DROP DATABASE " + name + " WITH (FORCE)");
    }
  }
}
