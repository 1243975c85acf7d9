package dev.lockstep.mirror.verify;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.SourceSnapshot;
import dev.lockstep.core.value.Values;
import dev.lockstep.ddl.Planning;
import dev.lockstep.ddl.Sql;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.postgres.connection.SourceConfig;
import dev.lockstep.postgres.copy.LeafReader;
import dev.lockstep.postgres.copy.LockWatch;
import dev.lockstep.postgres.copy.RangeReader;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.postgres.sql.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Reads whole tables of the source, each in a snapshot of its own so that it holds one lock at a
 * time. A second session watches whether that lock keeps anyone waiting, and then ends the first.
 */
final class SourceRows implements AutoCloseable {
  private static final Duration PAUSE = Duration.ofMillis(200);
  private static final int LOCK_ATTEMPTS = 25;
  private static final String LOCKED = "55P03";

  private final SourceConfig source;
  private final LeafReader.Rules rules;
  private final Session watching;

  SourceRows(MirrorConfig config) {
    this.source = config.source();
    this.rules = config.readerRules();
    this.watching = new Session(source);
  }

  /** Gives each row with the table's current columns, and returns the snapshot that saw them. */
  SourceSnapshot read(MirroredTable table, Consumer<Values> rows) {
    try (Connection reader = source.connect();
        LockWatch watch = new LockWatch(watching.get())) {
      try {
        return read(reader, watch, table, rows);
      } catch (SQLException e) {
        if (watch.gaveWay() || Queries.is(e, LOCKED, "57P01")) {
          throw new Unsettled("it gave way to statements that lock the table");
        } else if (Queries.is(e, "42P01", "42703", "3F000")) {
          throw new Unsettled("the source does not have it under the names that the lake knows");
        } else if (Queries.is(e, RangeReader.TABLE_CHANGED)) {
          throw new Unsettled(Queries.reason(e));
        }
        throw e;
      }
    } catch (SQLException e) {
      throw Queries.failure("cannot read the source", e);
    }
  }

  private SourceSnapshot read(
      Connection reader, LockWatch watch, MirroredTable table, Consumer<Values> rows)
      throws SQLException {
    LockWatch.join(reader, watch.tag());
    // A snapshot from before a rewrite would read no rows, so the lock comes first.
    TableDescription root = table.source();
    boolean locked = Planning.lock(reader, root.oid(), table.leaves());
    lock(reader, (root.partitioned() ? "" : "ONLY ") + Sql.qualified(root.schema(), root.name()));
    SourceSnapshot snapshot =
        SourceSnapshot.parse(Queries.text(reader, "SELECT pg_current_snapshot()"));
    String leaves =
        Sql.load(SourceRows.class, "leaves", Map.of("table", Long.toString(root.oid())));
    LeafReader.prepare(reader, Queries.text(reader, "SHOW lc_monetary"));
    for (Map.Entry<Long, String> leaf :
        Queries.list(reader, row -> Map.entry(row.getLong(1), row.getString(2)), leaves)) {
      boolean guarded = locked && table.leaves().contains(leaf.getKey());
      copy(
          reader,
          LeafReader.of(reader, table, leaf.getKey(), leaf.getValue(), guarded)
              .filtered(reader, table, leaf.getKey(), rules),
          (row, bytes) -> {
            watch.check();
            rows.accept(row);
          });
    }
    return snapshot;
  }

  private static void lock(Connection reader, String table) throws SQLException {
    for (int attempt = 1; ; attempt++) {
      Queries.execute(reader, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
      LockWatch.limit(reader);
      try {
        Queries.execute(reader, "LOCK TABLE " + table + " IN ACCESS SHARE MODE NOWAIT");
        return;
      } catch (SQLException e) {
        if (attempt == LOCK_ATTEMPTS || !Queries.is(e, LOCKED)) {
          throw e;
        }
        Queries.execute(reader, "ROLLBACK");
        Threads.sleep(PAUSE);
      }
    }
  }

  private void copy(Connection reader, LeafReader leaf, LeafReader.Rows rows) throws SQLException {
    try {
      leaf.read(reader, leaf.whole(), rules, rows);
    } catch (IllegalArgumentException e) {
      throw new Unsettled("its rows do not have the lake's types: " + e.getMessage());
    }
  }

  @Override
  public void close() {
    watching.close();
  }
}
