package dev.lockstep.postgres.copy;

import static java.util.stream.Collectors.joining;

import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Shape;
import dev.lockstep.ddl.Planning;
import dev.lockstep.ddl.Sql;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.postgres.sql.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;

/**
 * Reads one range at a time, each in a transaction of its own under the copy's snapshot. Between
 * ranges its session holds no lock.
 */
public final class RangeReader {
  public static final String LOCK_NOT_AVAILABLE = "55P03";
  public static final String TABLE_CHANGED = "40001";

  /**
   * What all ranges of a copy share.
   *
   * @param snapshot the id under which it was exported
   * @param watch the tag of the {@link LockWatch}
   */
  public record Subject(MirroredTable table, String snapshot, String moneyLocale, int watch) {}

  private final Session session;
  private final Subject subject;
  private final LeafReader.Rules rules;

  public RangeReader(Session session, Subject subject, LeafReader.Rules rules) {
    this.rules = rules;
    this.session = session;
    this.subject = subject;
  }

  /** Whether the session was ended in the middle of a range, by the watch or by the server. */
  public static boolean wasInterrupted(SQLException failure) {
    return Queries.is(failure, "08", "57P01", "57P05", "25P03", "40P01");
  }

  public void read(TableDescription leaf, Range range, LeafReader.Rows rows) throws SQLException {
    read(leaf, range.scan(), range.isWholeLeaf(), rows);
  }

  /**
   * Reads rows through the index of their key.
   *
   * @param keys each as an SQL row of literals
   * @param except the ranges whose rows are left out
   */
  public void readKeys(
      TableDescription leaf, Collection<String> keys, List<Range> except, LeafReader.Rows rows)
      throws SQLException {
    Shape shape = subject.table().shape();
    StringBuilder condition = new StringBuilder();
    condition.append(
        shape.identityAt(shape.current()).stream()
            .map(column -> Sql.identifier(column.sourceName()))
            .collect(joining(", ", "(", ")")));
    condition.append(" IN (").append(String.join(", ", keys)).append(')');
    except.forEach(range -> condition.append(" AND NOT (").append(range.filter()).append(')'));
    read(leaf, condition.toString(), false, rows);
  }

  private void read(
      TableDescription leaf, String condition, boolean wholeLeaf, LeafReader.Rows rows)
      throws SQLException {
    try {
      Connection connection = session.get();
      LeafReader reader = begin(connection, leaf, wholeLeaf);
      Failpoint.RANGE_LOCKED.reach();
      reader.read(connection, wholeLeaf ? reader.whole() : reader.where(condition), rules, rows);
      end(connection);
      // Without event triggers, nothing keeps two schemas from swapping their names meanwhile.
      requireUnchanged(session.get(), leaf);
    } catch (SQLException | RuntimeException | Error e) {
      session.abort();
      throw e;
    }
  }

  /** The look for code that planning would run comes first, as the snapshot may be hours old. */
  private LeafReader begin(Connection connection, TableDescription leaf, boolean wholeLeaf)
      throws SQLException {
    Queries.execute(connection, "SET idle_session_timeout = '7s'");
    LockWatch.join(connection, subject.watch());
    if (!Planning.lock(connection, leaf.root(), List.of(leaf.oid()))) {
      throw new SQLException("a command is changing its indexes or its schema", LOCK_NOT_AVAILABLE);
    }
    LeafReader reader =
        LeafReader.of(connection, subject.table(), leaf.oid(), Queries.name(leaf), true);
    if (!reader.planned() && !wholeLeaf) {
      throw new SQLException("it can no longer be read in ranges", TABLE_CHANGED);
    }
    connection.setAutoCommit(false);
    Queries.execute(
        connection,
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT '%s'"
            .formatted(subject.snapshot()));
    LockWatch.limit(connection);
    Queries.execute(connection, "LOCK ONLY " + Queries.name(leaf) + " IN ACCESS SHARE MODE NOWAIT");
    requireUnchanged(connection, leaf);
    LeafReader.prepare(connection, subject.moneyLocale());
    return reader.filtered(connection, subject.table(), leaf.oid(), rules);
  }

  /** The server may have ended the session while the last rows were being written. They count. */
  private void end(Connection connection) {
    try {
      connection.setAutoCommit(true);
      Planning.unlock(connection);
      Queries.execute(connection, "SET idle_session_timeout = 0");
    } catch (SQLException e) {
      session.abort();
    }
  }

  /**
   * A snapshot from before a rewrite finds no rows. These functions see the catalog as it is now.
   */
  private static void requireUnchanged(Connection connection, TableDescription leaf)
      throws SQLException {
    String same =
        "SELECT count(*) FROM to_regclass(?) t WHERE t::oid::int8 = ? AND pg_relation_filenode(t)::int8 = ?";
    if (Queries.number(connection, same, Queries.name(leaf), leaf.oid(), leaf.filenode()) == 0) {
      throw new SQLException("it was rewritten, or has lost its name", TABLE_CHANGED);
    }
  }
}
