package dev.lockstep.cli;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.TableStatus;
import dev.lockstep.job.CatchUp;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.config.PortableConfig;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.upkeep.ColumnPurge;
import dev.lockstep.sink.upkeep.Purges;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lockstep purge}. */
@Command(
    name = "purge",
    description =
        "Deletes now a table that is no longer mirrored, or the values of columns that are not.")
final class PurgeCommand extends MirrorCommand {
  private static final Duration TIME_LIMIT = Duration.ofHours(1);
  private static final Duration PAUSE = Duration.ofMillis(200);

  @Option(names = "--yes", description = "Confirm that it cannot be undone.")
  private boolean confirmed;

  @Parameters(
      paramLabel = "TABLE",
      arity = "1..*",
      description = "A name in the source or in the lake.")
  private List<String> names = new ArrayList<>();

  @Override
  int execute(PortableConfig portable, MirrorConfig config) {
    requireStarted(config);
    try (Lake lake = Lake.open(config.lake())) {
      Purges purges = new Purges(lake, config.lifetimes());
      Batch latest = lake.batches().latest().orElseThrow();
      Map<String, Integer> histories = orphanedHistories(lake, latest);
      names.removeAll(histories.keySet());
      named(latest).forEach(purges::requirePossible);
      if (!confirmed) {
        throw LockstepException.usage(
            "this deletes values for good, with the earlier snapshots of their tables, and running queries may fail",
            "to go on, add --yes");
      }
      histories.forEach(
          (name, id) ->
              out()
                  .println(
                      purges.history(id) ? "Deleted " + name + "." : "There is no " + name + "."));
      if (names.isEmpty()) {
        return 0;
      }
      List<MirroredTable> tables = named(CatchUp.now(portable));
      List<MirroredTable> gone = tables.stream().filter(MirroredTable::isGone).toList();
      Map<Integer, AppliedTable> applied = lake.latestRound().byId();
      for (MirroredTable table : tables) {
        AppliedTable target = applied.get(table.id());
        if (table.isGone()
            ? target != null && target.name() != null
            : target == null || !table.isComplete()) {
          throw LockstepException.refused(
              table.name() + " cannot be applied now, which a purge needs",
              "see `" + commandLine("status") + "`");
        }
      }
      Batch after =
          CatchUp.purge(portable, tables.stream().map(MirroredTable::id).collect(toSet()));
      if (!gone.isEmpty()) {
        purges.tables(gone);
      }
      for (MirroredTable table : tables) {
        after.end().table(table.id()).ifPresent(mirrored -> await(config, lake, mirrored));
        out()
            .println(
                "Deleted "
                    + (table.isGone() ? "all of " : "the dropped and left-out columns of ")
                    + table.source().qualifiedName()
                    + ".");
      }
    }
    return 0;
  }

  /**
   * A name stands for every table that has had it, as one may have been dropped and created again.
   */
  private List<MirroredTable> named(Batch batch) {
    if (names.isEmpty()) {
      return List.of();
    }
    Map<String, TableStatus> latest = new LinkedHashMap<>();
    batch
        .end()
        .tables()
        .forEach(
            table ->
                latest.put(
                    table.source().qualifiedName(), TableStatus.of(batch, table, null, null)));
    Set<String> wanted =
        TableArguments.resolve(names, List.copyOf(latest.values())).stream()
            .map(status -> status.table().source().qualifiedName())
            .collect(toSet());
    return batch.end().tables().stream()
        .filter(table -> wanted.contains(table.source().qualifiedName()))
        .toList();
  }

  /** Once a dropped table is forgotten, its history goes by its own name. */
  private Map<String, Integer> orphanedHistories(Lake lake, Batch batch) {
    return IntStream.range(1, batch.end().nextTableId())
        .filter(
            id ->
                batch.end().table(id).isEmpty()
                    && names.contains(lake.parkedHistoryId(id).toString()))
        .boxed()
        .collect(toMap(id -> lake.parkedHistoryId(id).toString(), id -> id));
  }

  /** The job deletes a mirrored table's files, as it alone knows which it is about to commit. */
  private void await(MirrorConfig config, Lake lake, MirroredTable table) {
    Instant deadline = Instant.now().plus(TIME_LIMIT);
    while (ColumnPurge.isPending(lake, table, table.name())) {
      if (Instant.now().isAfter(deadline) || !CatchUp.isRunning(config)) {
        throw LockstepException.refused(
            "the purge of " + table.name() + " has not ended",
            "the job goes on with it; see its log");
      }
      Threads.sleep(PAUSE);
    }
  }
}
