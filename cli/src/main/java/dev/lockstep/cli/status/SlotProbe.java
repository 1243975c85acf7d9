package dev.lockstep.cli.status;

import dev.lockstep.ddl.Sql;
import dev.lockstep.job.config.MirrorConfig;
import dev.lockstep.job.sql.Queries;
import dev.lockstep.sink.state.Batch;
import dev.lockstep.sink.state.SourceCommit;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the source says about the mirror's slot.
 *
 * @param position the end of the WAL
 * @param caughtUp whether a job has been sent all of it
 * @param announced the end of the last batch that the job has set out to commit
 */
record SlotProbe(
    Instant now, long position, boolean caughtUp, long announced, Status.@Nullable Slot slot) {

  static SlotProbe read(MirrorConfig config) {
    try (Connection connection = config.source().connect()) {
      return Queries.list(
              connection,
              SlotProbe::parse,
              Sql.load(SlotProbe.class, "slot", Map.of()),
              config.slotName())
          .get(0);
    } catch (SQLException e) {
      throw Queries.failure("cannot read the slot", e);
    }
  }

  private static SlotProbe parse(ResultSet row) throws SQLException {
    String name = row.getString("slot_name");
    Status.Slot slot =
        name == null
            ? null
            : new Status.Slot(
                name,
                row.getBoolean("active"),
                row.getString("wal_status"),
                row.getString("confirmed"),
                row.getLong("retained_bytes"),
                row.getObject("limit_bytes", Long.class));
    return new SlotProbe(
        row.getTimestamp("now").toInstant(),
        row.getLong("position"),
        row.getBoolean("caught_up"),
        row.getLong("announced"),
        slot);
  }

  /**
   * The WAL does not say how old its unread part is, or whether any of it is this database's. So
   * the time is a bound: the age of the last captured commit, or one batch for a job that keeps up.
   */
  Status.Lag lag(Batch batch, Duration captureInterval) {
    long bytes = Math.max(0, position - batch.end().position());
    SourceCommit last = batch.end().lastCommit();
    long age = Duration.between(last == null ? batch.committedAt() : last.time(), now).toSeconds();
    boolean keepsUp = caughtUp && announced <= batch.end().position();
    long bound = keepsUp ? Math.min(age, captureInterval.plusMillis(999).toSeconds()) : age;
    return new Status.Lag(bytes, bytes == 0 ? 0 : Math.max(0, bound));
  }
}
