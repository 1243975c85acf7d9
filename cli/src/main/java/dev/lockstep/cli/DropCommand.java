package dev.lockstep.cli;

import dev.lockstep.branch.Branches;
import dev.lockstep.ddl.SourceObjects;
import dev.lockstep.error.LockstepException;
import dev.lockstep.job.config.MirrorConfig;
import dev.lockstep.job.config.PortableConfig;
import dev.lockstep.job.sql.Queries;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.Threads;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "drop", description = "Removes the slot and all that was installed in the source.")
final class DropCommand extends MirrorCommand {
  private static final String IN_USE = "55006";
  private static final int ATTEMPTS = 10;

  @Option(
      names = "--yes",
      description = "Confirms it: the mirror cannot go on without copying again.")
  private boolean confirmed;

  @Option(
      names = "--delete-lake",
      description = "Also deletes the mirror's tables, views and files.")
  private boolean deleteLake;

  @Override
  int execute(PortableConfig portable, MirrorConfig config) throws SQLException {
    if (!confirmed) {
      throw LockstepException.usage(
          "this would remove the mirror "
              + config.name()
              + " from "
              + config.source()
              + (deleteLake ? ", and delete " + config.lake() : ""),
          "add --yes to do so");
    }
    List<String> branches = branches(config);
    if (!branches.isEmpty()) {
      throw LockstepException.refused(
          "these branches have slots of their own, which would go on keeping WAL: "
              + String.join(", ", branches),
          "remove each with `lockstep branch drop NAME` first");
    }
    try (Connection connection = config.source().connect()) {
      out()
          .println(
              (dropSlot(connection, config.slotName()) ? "Dropped the slot " : "There was no slot ")
                  + config.slotName()
                  + ".");
      new SourceObjects(connection, config.name()).uninstall();
      out().println("Nothing of the mirror " + config.name() + " is left in the source.");
    }
    if (!deleteLake) {
      out().println("The lake was not touched. --delete-lake deletes it.");
    } else if (Lake.exists(config.lake())) {
      try (Lake lake = Lake.open(config.lake())) {
        lake.destroy();
      }
      out().println("Deleted " + config.lake() + ".");
    } else {
      out().println("There was no lake to delete.");
    }
    return 0;
  }

  /** The source can be freed while the lake is down. */
  private List<String> branches(MirrorConfig config) {
    try {
      return Branches.namesIn(config.lake());
    } catch (RuntimeException e) {
      if (deleteLake) {
        throw e;
      }
      return List.of();
    }
  }

  /** A slot of that name in another database is someone else's. */
  private static boolean dropSlot(Connection connection, String slot) throws SQLException {
    String sql =
        "SELECT count(pg_drop_replication_slot(slot_name)) FROM pg_replication_slots WHERE slot_name = ? AND database = current_database()";
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      try {
        return Queries.number(connection, sql, slot) > 0;
      } catch (SQLException e) {
        if (!Queries.is(e, IN_USE)) {
          throw Queries.failure("cannot drop the slot " + slot, e);
        }
        // The server takes a moment to notice that a job has ended.
        Threads.sleep(Duration.ofMillis(200));
      }
    }
    throw LockstepException.refused(
        "a job is reading the slot " + slot,
        "stop it first; for one whose machine died, end the process in pg_replication_slots.active_pid");
  }
}
