package dev.lockstep.cli;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.TableStatus;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.config.PortableConfig;
import dev.lockstep.mirror.task.Diagnosis;
import dev.lockstep.sink.lake.Lake;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Mixin;

/** A command that works on the mirror of a config file. */
abstract class MirrorCommand extends Subcommand {
  @Mixin private final ConfigOption option = new ConfigOption();

  abstract int execute(PortableConfig portable, MirrorConfig config) throws SQLException;

  @Override
  public final Integer call() {
    PortableConfig portable = option.load();
    MirrorConfig config = portable.resolve();
    try {
      return execute(portable, config);
    } catch (SQLException | RuntimeException | Error e) {
      throw Diagnosis.of(e, config.lake());
    }
  }

  /** What to type to run another command on the same mirror. */
  final String commandLine(String command) {
    return option.commandLine(command);
  }

  /** The tables that a user named, or all if none was named. */
  final List<TableStatus> tables(MirrorConfig config, List<String> names) {
    if (Lake.exists(config.lake())) {
      try (Lake lake = Lake.open(config.lake())) {
        Optional<Batch> batch = lake.batches().latest();
        if (batch.isPresent()) {
          return TableArguments.resolve(names, TableStatus.of(batch.get(), lake.latestRound()));
        }
      }
    }
    throw notStarted(config);
  }

  /** Names each table that is not live, and returns the exit code. */
  final int reportUnless(List<TableStatus> tables) {
    List<TableStatus> troubled =
        tables.stream().filter(table -> table.state() != TableStatus.State.LIVE).toList();
    for (TableStatus table : troubled) {
      Errors.print(
          err(),
          "error",
          "%s is in state %s: %s"
              .formatted(table.table().source().qualifiedName(), table.state(), table.reason()),
          table.state() == TableStatus.State.PAUSED
              ? "to let the lake follow, run `" + commandLine("resync") + " TABLE`"
              : "");
    }
    return troubled.isEmpty() ? 0 : Errors.FAILED;
  }

  final void requireStarted(MirrorConfig config) {
    if (!Lake.exists(config.lake())) {
      throw notStarted(config);
    }
  }

  private LockstepException notStarted(MirrorConfig config) {
    return LockstepException.refused(
        "the mirror " + config.name() + " has not started yet",
        "run `" + commandLine("sync") + "`");
  }
}
