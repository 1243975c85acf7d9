package dev.lockstep.cli;

import dev.lockstep.branch.Branches;
import dev.lockstep.core.error.LockstepException;
import dev.lockstep.ddl.SourceObjects;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.config.PortableConfig;
import dev.lockstep.postgres.slot.Slot;
import dev.lockstep.sink.document.DocumentTable;
import dev.lockstep.sink.lake.Lake;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "drop", description = "Removes the slot and all that was installed in the source.")
final class DropCommand extends MirrorCommand {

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
      boolean dropped = Slot.drop(connection, connection.getCatalog(), config.slotName());
      out()
          .println(
              (dropped ? "Dropped the slot " : "There was no slot ") + config.slotName() + ".");
      new SourceObjects(connection, config.name()).uninstall();
      out().println("Nothing of the mirror " + config.name() + " is left in the source.");
    }
    if (!deleteLake) {
      out().println("The lake was not touched. --delete-lake deletes it.");
    } else if (Lake.exists(config.lake())) {
      try (Lake lake = Lake.open(config.lake())) {
        new DocumentTable(lake).migrate(); // An older layout has files outside its tables.
        List<String> kept = lake.destroy();
        out().println("Deleted " + config.lake() + ".");
        kept.forEach(out()::println);
      }
    } else {
      out().println("There was no lake to delete.");
    }
    return 0;
  }

  /**
   * The source can be freed while the lake is down. A lake that is refused, as a copied folder is,
   * is another matter: the slot may be that of the original.
   */
  private List<String> branches(MirrorConfig config) {
    try {
      return Branches.namesIn(config.lake());
    } catch (RuntimeException e) {
      boolean refused =
          LockstepException.in(e)
              .filter(known -> known.kind() == LockstepException.Kind.REFUSED)
              .isPresent();
      if (deleteLake || refused) {
        throw e;
      }
      return List.of();
    }
  }
}
