package dev.lockstep.postgres.slot;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.postgres.sql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A replication slot as the server reports it.
 *
 * @param lost whether the server has removed WAL that it needs
 * @param holder the process that is reading it, or 0
 * @param lagBytes the WAL after its confirmed position
 * @param retainedBytes the WAL that the server keeps for it
 * @param limitBytes the most that it will keep, or -1
 */
public record Slot(
    long database,
    long confirmed,
    boolean lost,
    int holder,
    long lagBytes,
    long retainedBytes,
    long limitBytes) {
  private static final int DROP_ATTEMPTS = 10;
  private static final String IN_USE = "55006";
  private static final String REOPENING = "'lockstep reopens ' || hashtext(?)";
  private static final String QUERY =
      """
      SELECT datoid, confirmed_flush_lsn - '0/0', wal_status = 'lost' OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL,
             active_pid, pg_current_wal_lsn() - confirmed_flush_lsn, pg_current_wal_lsn() - restart_lsn,
             greatest(-1, pg_size_bytes(current_setting('max_slot_wal_keep_size')))
      FROM pg_replication_slots s WHERE slot_name = ?""";

  public static Optional<Slot> read(Connection source, String name) throws SQLException {
    return Queries.list(
            source,
            row ->
                new Slot(
                    row.getLong(1),
                    row.getLong(2),
                    row.getBoolean(3),
                    row.getInt(4),
                    row.getLong(5),
                    row.getLong(6),
                    row.getLong(7)),
            QUERY,
            name)
        .stream()
        .findFirst();
  }

  /** Returns whether there was one. A slot of that name in another database is someone else's. */
  public static boolean drop(Connection server, String database, String name) {
    String sql =
        "SELECT count(pg_drop_replication_slot(slot_name)) FROM pg_replication_slots WHERE slot_name = ? AND database = ?";
    for (int attempt = 0; attempt < DROP_ATTEMPTS; attempt++) {
      try {
        return Queries.number(server, sql, name, database) > 0;
      } catch (SQLException e) {
        if (!Queries.is(e, IN_USE)) {
          throw Queries.failure("cannot drop the slot " + name, e);
        }
        // The server takes a moment to notice that a job has ended.
        Threads.sleep(Duration.ofMillis(200));
      }
    }
    throw LockstepException.refused(
        "a job is reading the slot " + name,
        "stop it first; for one whose machine died, end the process in pg_replication_slots.active_pid");
  }

  /**
   * Has the slot count as held and read while this session lasts, which a frozen job's does not.
   */
  static void announceReopening(Connection source, String name) throws SQLException {
    Queries.text(
        source,
        "SELECT set_config('idle_session_timeout', '30s', false), set_config('application_name', "
            + REOPENING
            + ", false)",
        name);
  }

  private static boolean isReopening(Connection source, String name) throws SQLException {
    return Queries.number(
            source,
            "SELECT count(*) FROM pg_stat_activity WHERE usename = session_user AND pid <> pg_backend_pid() AND application_name = "
                + REOPENING,
            name)
        > 0;
  }

  /** Whether a server process has the slot, even for a job that is gone. */
  public static boolean isHeld(Connection source, String name) throws SQLException {
    return read(source, name).filter(slot -> slot.holder() != 0).isPresent()
        || isReopening(source, name);
  }

  /**
   * Whether a job is reading a mirror's slot. The server goes on holding it for one that vanished
   * with its machine, so this waits for a sign of life, which a job gives each second.
   */
  public static boolean isBeingRead(Connection source, String name) throws SQLException {
    Set<String> replies = new HashSet<>();
    for (int look = 0; look < 30 && replies.size() < 2; look++) {
      List<String> reply =
          Queries.list(
              source,
              row -> row.getString(1),
              """
              SELECT coalesce(reply_time, CASE WHEN state IS NULL THEN clock_timestamp() END, 'epoch')::text
              FROM pg_replication_slots JOIN pg_stat_replication ON pid = active_pid WHERE slot_name = ?""",
              name);
      if (reply.isEmpty()) {
        return isReopening(source, name);
      }
      replies.addAll(reply);
      Threads.sleep(Duration.ofMillis(100));
    }
    return replies.size() > 1;
  }
}
