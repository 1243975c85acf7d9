package dev.lockstep.job.config;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.error.LockstepException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.security.GeneralSecurityException;
import java.sql.SQLException;
import java.util.Objects;
import java.util.stream.Stream;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** Says why a connection could not be made, what to do, and whether trying again may help. */
final class ConnectFailure {
  private final Endpoint endpoint;
  private final SQLException failure;

  private ConnectFailure(Endpoint endpoint, SQLException failure) {
    this.endpoint = endpoint;
    this.failure = failure;
  }

  static LockstepException explain(Endpoint endpoint, SQLException failure) {
    return new ConnectFailure(endpoint, failure).explain();
  }

  private LockstepException explain() {
    String reason = reason();
    if (causedBy(UnknownHostException.class)) {
      return passing("the host name is unknown", "check the host in source.url, and DNS");
    } else if (causedBy(ConnectException.class)) {
      return passing(
          "nothing accepts connections there",
          "start PostgreSQL, or correct the host and port in source.url");
    } else if (causedBy(GeneralSecurityException.class)
        || causedBy(FileNotFoundException.class)
        || reason.contains("could not be verified")) {
      return lasting(
          reason,
          "set sslrootcert to the certificate that signed the server's, and use a host name that"
              + " the server's certificate lists");
    }
    return switch (requireNonNullElse(failure.getSQLState(), "")) {
      case "28P01", "08004" ->
          lasting(
              reason,
              reason.contains("SSL")
                  ? "turn ssl on in the server, or change sslmode in source.url"
                  : "give the role's password in PGPASSWORD, ~/.pgpass or source.url");
      case "28000" ->
          lasting(
              reason, "check the user in source.url, and that pg_hba.conf lets it in from here");
      case "3D000" -> lasting(reason, "correct the database in source.url");
      case "42501" ->
          lasting(reason, "give the role CONNECT on the database, and the REPLICATION attribute");
      case "22023", "42601", "42704" -> lasting(reason, "correct the parameters in source.url");
      case "53300" ->
          passing(reason, "close some sessions, or raise max_connections or max_wal_senders");
      default -> passing(reason, "check that PostgreSQL is up and can be reached from here");
    };
  }

  private String reason() {
    ServerErrorMessage server =
        failure instanceof PSQLException driver ? driver.getServerErrorMessage() : null;
    if (server != null) {
      return String.valueOf(server.getMessage());
    }
    Throwable cause = failure.getCause();
    return failure.getMessage() + (cause instanceof IOException ? " " + cause.getMessage() : "");
  }

  private boolean causedBy(Class<? extends Throwable> type) {
    return Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
        .anyMatch(type::isInstance);
  }

  private LockstepException passing(String reason, String cure) {
    return LockstepException.external(message(reason), cure, failure);
  }

  private LockstepException lasting(String reason, String cure) {
    return new LockstepException(LockstepException.Kind.REFUSED, message(reason), cure, failure);
  }

  private String message(String reason) {
    return "cannot connect to " + endpoint + ": " + reason;
  }
}
