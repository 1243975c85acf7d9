package dev.lockstep.mirror.stream;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.postgres.slot.Slot;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.migration.Migration;
import java.sql.Connection;
import java.sql.SQLException;

/** Keeps a lake from being migrated under a job of an older Lockstep, which would then stop. */
public final class OlderJob {
  private OlderJob() {}

  /** Must come before anything that stores a document. */
  public static void refuse(MirrorConfig config, Lake lake, Connection source) throws SQLException {
    if (Migration.isPending(lake) && Slot.isHeld(source, config.slotName())) {
      throw LockstepException.external(
          "an older Lockstep is running on this lake, which has to be migrated",
          "stop that job first",
          null);
    }
  }
}
