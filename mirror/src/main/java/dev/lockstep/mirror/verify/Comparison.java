package dev.lockstep.mirror.verify;

import static java.util.Objects.requireNonNull;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Mark;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.SourceSnapshot;
import dev.lockstep.core.state.TableStatus;
import dev.lockstep.core.value.Values;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.row.ChangeCursor;
import dev.lockstep.sink.row.TargetCursor;
import dev.lockstep.sink.targets.TargetFile;
import dev.lockstep.sink.targets.TargetFiles;
import dev.lockstep.sink.targets.Targets;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.jspecify.annotations.Nullable;

/** One table's comparison, from the reading of both sides until the changelog has caught up. */
final class Comparison implements AutoCloseable {
  private static final String CHANGED = "its schema or all its rows changed at each attempt";

  private final Lake lake;
  private final MirroredTable table;
  private final Mark applied;
  private final Ledger ledger;
  private @Nullable SourceSnapshot snapshot;

  private Comparison(Lake lake, MirroredTable table, Mark applied) {
    this.lake = lake;
    this.table = table;
    this.applied = applied;
    this.ledger = new Ledger(table.columns(), table.shape().version(table.shape().current()).key());
  }

  /** Reads the target's current snapshot, where any other tool's damage is, and then the source. */
  static Comparison begin(Lake lake, SourceRows source, int id) {
    AppliedTable known = lake.latestRound().byId().get(id);
    Optional<Table> target = new Targets(lake).find(id, known == null ? null : known.name());
    Batch batch = lake.batches().latest().orElseThrow();
    MirroredTable table = batch.end().table(id).orElseThrow(() -> new Unsettled(CHANGED));
    TableStatus status = TableStatus.of(batch, table, known, lake.latestRound().failures().get(id));
    String trouble = "it is in state " + status.state() + ": " + status.reason();
    if (status.state() == TableStatus.State.PAUSED) {
      throw LockstepException.refused(trouble, "resync it");
    } else if (status.state() != TableStatus.State.LIVE) {
      throw new Unsettled(trouble);
    }
    Table current = target.orElseThrow(() -> new Unsettled("its target is gone"));
    Mark applied = Targets.position(current).mark();
    if (known != null && applied.batch() < known.mark().batch()) {
      throw LockstepException.refused("its target was rolled back", "resync it");
    }
    if (applied.epoch() < batch.mark(table).epoch()) {
      throw new Unsettled(CHANGED);
    }
    Comparison comparison = new Comparison(lake, table, applied);
    try {
      comparison.read(current, source);
      return comparison;
    } catch (RuntimeException e) {
      comparison.close();
      throw e;
    }
  }

  private void read(Table target, SourceRows source) {
    TargetCursor cursor = new TargetCursor(table.columns(), table.shape(), table.shape().current());
    for (TargetFile file : new TargetFiles(target).all()) {
      file.read(
          cursor,
          row -> {
            if (isInSource(row)) {
              ledger.inTarget(row);
            }
          });
    }
    snapshot = source.read(table, ledger::inSource);
  }

  /** The source no longer has the rows that are kept of a removed partition. */
  private boolean isInSource(Values row) {
    return !table.past().keptLeaves().contains(row.leaf());
  }

  MirroredTable table() {
    return table;
  }

  long rows() {
    return ledger.sourceRows();
  }

  /** Takes a batch that holds every transaction which the snapshot saw. */
  Verdict finish(Batch batch, int examples) {
    Mark now =
        batch.end().table(table.id()).map(batch::mark).orElseThrow(() -> new Unsettled(CHANGED));
    if (now.epoch() != applied.epoch()
        || !batch.end().table(table.id()).orElseThrow().leaves().equals(table.leaves())) {
      throw new Unsettled(CHANGED);
    }
    Optional<Table> changelog = lake.find(lake.changelogId(table.id()));
    changelog.ifPresent(this::refuseUnseenCommits);
    long found = changelog.map(rows -> replay(rows, batch.number())).orElse(0L);
    if (found != now.total() - applied.total()) {
      throw new Unsettled(
          "its changelog has "
              + found
              + " of the "
              + (now.total() - applied.total())
              + " unapplied changes");
    }
    return ledger.settle(table.source().qualifiedName(), examples);
  }

  /** Enters the changes that the snapshot saw, and counts all. */
  private long replay(Table changelog, long upTo) {
    SourceSnapshot seen = requireNonNull(snapshot);
    ChangeCursor cursor = new ChangeCursor(table.columns());
    long[] found = {0};
    for (DataFile file : Changelogs.files(changelog, applied.batch(), upTo)) {
      cursor.read(
          changelog.io(),
          file,
          row -> {
            if (row.batch() > applied.batch() && row.batch() <= upTo) {
              found[0]++;
              if (seen.sees(row.xid()) && isInSource(row)) {
                ledger.changed(row, row.sequence(), row.isInsert());
              }
            }
          });
    }
    return found[0];
  }

  /**
   * A commit that waits for a synchronous standby can be in the target before a snapshot sees it.
   */
  private void refuseUnseenCommits(Table changelog) {
    SourceSnapshot seen = requireNonNull(snapshot);
    Expression suspects =
        Expressions.and(
            Expressions.lessThanOrEqual(ChangelogSchema.BATCH.name(), applied.batch()),
            Expressions.greaterThanOrEqual(ChangelogSchema.XID.name(), seen.xmin() & 0xffffffffL));
    ChangeCursor cursor = new ChangeCursor(List.of());
    for (FileScanTask task : ParquetFiles.plan(changelog, suspects)) {
      cursor.read(
          changelog.io(),
          task.file(),
          row -> {
            // Ids far beyond the snapshot are from before a wraparound or a restore.
            long ahead = (int) (row.xid() - seen.xmax());
            if (row.batch() == applied.batch() && ahead < 1000 && !seen.sees(row.xid())) {
              throw new Unsettled(
                  "a commit that the lake has is waiting for a synchronous standby");
            }
          });
    }
  }

  @Override
  public void close() {
    ledger.close();
  }
}
