package dev.lockstep.sink.upkeep;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.retention.Lifetimes;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Reset;
import dev.lockstep.sink.copy.PartialCopy;
import dev.lockstep.sink.copy.StagedCopy;
import dev.lockstep.sink.lake.Housekeeping;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.Purge;
import dev.lockstep.sink.targets.HistoryTables;
import dev.lockstep.sink.targets.Targets;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Deletes at once what should never have been mirrored. */
public record Purges(Lake lake, Lifetimes lifetimes) {
  private static final Logger LOG = LoggerFactory.getLogger(Purges.class);

  /** Refuses a table of which something would stay all the same. */
  public void requirePossible(MirroredTable table) {
    new Targets(lake)
        .current(table.id())
        .ifPresent(
            target -> {
              if (!lake.housekeeping().cleans(target) || Housekeeping.skipsDeletes(target)) {
                throw LockstepException.refused(
                    "the catalog does the deleting in this lake",
                    "drop or rewrite " + target.name() + " there");
              }
              List<String> references = Erasure.usersReferences(target);
              if (!references.isEmpty()) {
                throw LockstepException.refused(
                    references.get(0) + " keeps a snapshot of " + table.name(),
                    "remove it first, as with `lockstep tag --drop`");
              }
            });
  }

  /** Deletes the history of a table that is gone, and returns whether it had one. */
  public boolean history(int table) {
    TableIdentifier id = lake.parkedHistoryId(table);
    Optional<Table> history = lake.find(id);
    history.ifPresent(stored -> Purge.run(lake, id, stored));
    return history.isPresent();
  }

  /** Deletes all that the lake has of tables which capture has just forgotten. */
  public void tables(List<MirroredTable> forgotten) {
    for (MirroredTable table : forgotten) {
      for (TableIdentifier id : lake.internalTables()) {
        if (lake.sourceTable(id).equals(OptionalInt.of(table.id()))) {
          lake.find(id).ifPresent(stored -> Purge.run(lake, id, stored));
        }
      }
      history(table.id());
      PartialCopy.forget(lake, table.id());
      StagedCopy.in(lake)
          .deleteAll(
              table.resets().stream()
                  .map(Reset::copy)
                  .filter(Objects::nonNull)
                  .map(Reset.Copy::id)
                  .toList());
    }
    documents(forgotten);
  }

  /**
   * See {@link ColumnPurge}. It must not run beside an apply of the table, nor its other upkeep.
   */
  void columns(MirroredTable table, AppliedTable applied, Table target) {
    lake.find(lake.changelogId(table.id()))
        .ifPresent(
            changelog -> {
              ColumnPurge.rewriteChangelog(changelog, applied.shape());
              new OwnExpiry(lake, lifetimes).runNow(changelog, false);
            });
    if (!lake.housekeeping().cleans(target) || !Erasure.usersReferences(target).isEmpty()) {
      LOG.warn(
          "{} keeps its old values until its tags are dropped and its snapshots expire",
          table.name());
    }
    if (lake.housekeeping().cleans(target)) {
      Snapshots.unpinBefore(target, Set.of(applied.snapshotId()), Set.of());
      Instant now = Instant.now().plusMillis(1);
      for (Table stored :
          Stream.concat(
                  Stream.of(target),
                  new HistoryTables(lake).find(table.id(), applied.name()).stream())
              .toList()) {
        Snapshots.expire(stored, now);
        Orphans.sweep(lake, stored, table, applied, now);
      }
    }
    documents(List.of(table));
    ColumnPurge.markDone(target, table);
  }

  private void documents(List<MirroredTable> purged) {
    Batch batch = lake.batches().latest().orElseThrow();
    new DocumentErasure(lake, lifetimes).run(batch, true);
    Set<String> others = new HashSet<>();
    batch.end().tables().forEach(table -> others.add(table.source().qualifiedName()));
    purged.forEach(table -> others.remove(table.source().qualifiedName()));
    MergeErasure.purge(lake, others);
    Stream.of(lake.batches().id(), lake.rounds().id(), lake.ddlHistoryId())
        .flatMap(id -> lake.find(id).stream())
        .forEach(stored -> new OwnExpiry(lake, lifetimes).runNow(stored, true));
  }
}
