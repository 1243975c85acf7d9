package dev.lockstep.job.config;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Objects;
import java.util.Properties;
import java.util.stream.Stream;
import org.postgresql.Driver;
import org.postgresql.PGProperty;

/**
 * The source database, and the only way to connect to it.
 *
 * <p>Values travel as text, and the stream and a copy must print the same value in the same way for
 * as long as the mirror lives. So each session sets everything that shapes that text, whatever the
 * server, the role or this machine prefers.
 */
public final class SourceConfig {
  /** These go into the startup packet, as a short enough timeout would cancel a SET. */
  private static final String NO_TIMEOUTS =
      "-c statement_timeout=0 -c lock_timeout=0 -c idle_in_transaction_session_timeout=0";

  private static final String SESSION =
      """
      SET DateStyle = 'ISO, MDY'; SET TimeZone = 'UTC'; SET IntervalStyle = postgres;
      SET extra_float_digits = 3; SET bytea_output = hex; SET lc_monetary = 'C';
      SET search_path = pg_catalog; SET row_security = off; SET standard_conforming_strings = on;
      SET quote_all_identifiers = off; SET default_transaction_isolation = 'read committed';
      SET default_transaction_read_only = off;
      """;

  private final String mirror;
  private final Endpoint endpoint;
  private final boolean manageIdentity;
  private final String reader;

  SourceConfig(String mirror, Endpoint endpoint, boolean manageIdentity, String reader) {
    this.reader = reader;
    this.mirror = mirror;
    this.endpoint = endpoint;
    this.manageIdentity = manageIdentity;
  }

  /** Whether keyless tables are given FULL identity. If not, they are left out. */
  public boolean manageIdentity() {
    return manageIdentity;
  }

  /** The name of what reads the slot: {@code native} or {@code flink-cdc}. */
  public String reader() {
    return reader;
  }

  public String database() {
    return endpoint.database();
  }

  public String user() {
    return endpoint.user();
  }

  SourceConfig at(Endpoint other) {
    return new SourceConfig(mirror, other, manageIdentity, reader);
  }

  Endpoint endpoint() {
    return endpoint;
  }

  /** Opens an ordinary session, in autocommit. */
  public Connection connect() {
    return open(properties());
  }

  /** Opens a session that takes replication commands as well as SQL. */
  public Connection connectForReplication() {
    Properties properties = properties();
    PGProperty.REPLICATION.set(properties, "database");
    PGProperty.PREFER_QUERY_MODE.set(properties, "simple");
    return open(properties);
  }

  private Properties properties() {
    Properties properties = new Properties();
    PGProperty.CONNECT_TIMEOUT.set(properties, 10);
    PGProperty.LOGIN_TIMEOUT.set(properties, 30);
    PGProperty.SOCKET_FACTORY.set(properties, KeepAliveSockets.class.getName());
    properties.putAll(endpoint.properties());
    // A URL that was made for the application may hold settings that would cut Lockstep short.
    Stream.of(PGProperty.SOCKET_TIMEOUT, PGProperty.READ_ONLY, PGProperty.REPLICATION)
        .forEach(unwanted -> properties.remove(unwanted.getName()));
    PGProperty.OPTIONS.set(properties, properties.getProperty("options", "") + " " + NO_TIMEOUTS);
    PGProperty.APPLICATION_NAME.set(properties, "lockstep " + mirror);
    PGProperty.ASSUME_MIN_SERVER_VERSION.set(properties, "10");
    PGProperty.TCP_KEEP_ALIVE.set(properties, true);
    return properties;
  }

  private Connection open(Properties properties) {
    try {
      // DriverManager does not see a driver in a Flink job's own class loader.
      Connection connection =
          Objects.requireNonNull(new Driver().connect(endpoint.jdbcUrl(), properties));
      try {
        pinSession(connection);
        return connection;
      } catch (SQLException e) {
        connection.close();
        throw e;
      }
    } catch (SQLException e) {
      throw ConnectFailure.explain(endpoint, e);
    }
  }

  private static void pinSession(Connection connection) throws SQLException {
    int version = connection.getMetaData().getDatabaseMajorVersion();
    try (Statement statement = connection.createStatement()) {
      statement.execute(
          (version >= 17 ? "SET transaction_timeout = 0; " : "")
              + (version >= 14 ? "SET idle_session_timeout = 0; " : "")
              + SESSION);
    }
  }

  /** The URL without a password. */
  @Override
  public String toString() {
    return endpoint.toString();
  }
}
