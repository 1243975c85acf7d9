package dev.lockstep.bench;

import dev.lockstep.postgres.sql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;

/** The CPU time of one database's WAL senders. One that has ended counts as it was last seen. */
final class WalSenders {
  private static final String PIDS =
      "SELECT pid FROM pg_stat_activity WHERE backend_type = 'walsender' AND datname = current_database()";

  private final Connection source;
  private final Map<Long, Double> secondsByPid = new HashMap<>();

  WalSenders(Connection source) {
    this.source = source;
  }

  double cpuSeconds() throws SQLException {
    for (long pid : Queries.list(source, row -> row.getLong(1), PIDS)) {
      ProcessHandle.of(pid)
          .flatMap(Usage::cpuSeconds)
          .ifPresent(seconds -> secondsByPid.put(pid, seconds));
    }
    return secondsByPid.values().stream().mapToDouble(Double::doubleValue).sum();
  }
}
