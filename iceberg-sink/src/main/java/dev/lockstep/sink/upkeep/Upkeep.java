package dev.lockstep.sink.upkeep;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.retention.Lifetimes;
import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Reset;
import dev.lockstep.core.state.Round;
import dev.lockstep.core.state.SourceCommit;
import dev.lockstep.sink.copy.CopyProgress;
import dev.lockstep.sink.copy.PartialCopy;
import dev.lockstep.sink.copy.StagedCopy;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.Purge;
import dev.lockstep.sink.parquet.FileSettings;
import dev.lockstep.sink.targets.HistoryTables;
import dev.lockstep.sink.targets.Targets;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expressions;

/**
 * The upkeep of one lake. What a running query may need is told by the round that was the latest
 * one query age ago: the snapshots that it named stay, as do the changes after them.
 */
public final class Upkeep {

  /** A note waits for capture, which may be far behind; this is counted from where capture is. */
  private static final Duration DOCUMENT_GRACE = Duration.ofDays(1);

  private final Lake lake;
  private final Lifetimes lifetimes;

  private Round oldest = Round.NONE;
  private Instant oldestReadAt = Instant.EPOCH;

  public Upkeep(Lake lake, Lifetimes lifetimes) {
    this.lake = lake;
    this.lifetimes = lifetimes;
  }

  /**
   * Must not run beside an apply of the table: it would take the new files for orphans, and delete
   * changelog files that were merged since the apply listed them. Nor beside {@link #changelog}.
   */
  public void target(int id, boolean sweep) {
    lake.find(lake.changelogId(id)).ifPresent(changelog -> expireOwn(changelog, sweep));
    AppliedTable applied = lake.latestRound().byId().get(id);
    Table target = applied == null ? null : new Targets(lake).find(id, applied.name()).orElse(null);
    if (applied == null || target == null) {
      return;
    }
    MirroredTable table =
        lake.batches().latest().flatMap(batch -> batch.end().table(id)).orElse(null);
    Optional<Table> history =
        table != null && table.rules().history()
            ? new HistoryTables(lake).find(id, applied.name())
            : Optional.empty();
    if (table != null
        && ColumnPurge.isReady(table, applied)
        && ColumnPurge.isPending(lake, table, applied.name())) {
      new Purges(lake, lifetimes).columns(table, applied, target);
    }
    if (!lake.housekeeping().cleans(target)) {
      handOver(target);
      return;
    }
    Snapshots.unpinBefore(
        target, named(oldest(), id), KeptSnapshots.of(target, lifetimes.retention()));
    if (lifetimes.erasePeriod() == null) {
      Snapshots.expireUnlessKept(target, horizon());
    } else {
      Snapshots.expire(target, horizon());
    }
    history.ifPresent(versions -> Snapshots.expireUnlessKept(versions, horizon()));
    Failpoint.SNAPSHOTS_EXPIRED.reach();
    if (sweep && table != null) {
      // The store's clock dates the files, and may be behind ours.
      Instant settled = Instant.now().minus(lifetimes.interval());
      Stream.concat(Stream.of(target), history.stream())
          .forEach(stored -> Orphans.sweep(lake, stored, table, applied, settled));
    }
  }

  public void changelog(int id) {
    Batch batch = lake.batches().latest().orElseThrow();
    MirroredTable table = batch.end().table(id).orElse(null);
    Table changelog = lake.find(lake.changelogId(id)).orElse(null);
    if (table == null || changelog == null) {
      return;
    }
    LogUpkeep log = new LogUpkeep(lifetimes, table, changelog);
    if (log.hasExpiredFiles()) {
      long needless =
          new Targets(lake)
              .current(id)
              .map(KeptSnapshots::lastNeedlessBatch)
              .orElse(Long.MAX_VALUE);
      log.trim(
          Math.min(
              needless, Math.min(appliedBatch(oldest(), id), new Leases(lake).firstKept() - 1)));
    }
    log.compact(batch.number(), appliedBatch(lake.latestRound(), id));
  }

  /** The tables and documents that belong to the mirror as a whole. */
  public void mirror(boolean sweep) {
    Batch batch = lake.batches().latest().orElseThrow();
    lake.find(lake.ddlHistoryId()).ifPresent(Upkeep::compactHistory);
    Stream.of(
            lake.batches().id(),
            lake.rounds().id(),
            lake.watermarksId(),
            lake.ddlHistoryId(),
            lake.documents().id())
        .flatMap(id -> lake.find(id).stream())
        .forEach(table -> expireOwn(table, sweep));
    purgeForgotten(batch);
    if (sweep) {
      sweepDocuments(batch);
    }
    if (lifetimes.erasePeriod() != null) {
      new DocumentErasure(lake, lifetimes).run(batch, sweep);
      if (sweep) {
        MergeErasure.run(lake, lifetimes);
      }
    }
  }

  /** Whether a dropped table is past its retention, and no query or branch may still read it. */
  public boolean mayPurge(MirroredTable table) {
    Instant expired = Instant.now().minus(lifetimes.retention());
    if (!requireNonNull(table.droppedAt()).isBefore(expired)
        || table.epoch() >= new Leases(lake).firstKept()) {
      return false;
    }
    AppliedTable earlier = oldest().byId().get(table.id());
    return earlier == null
        ? !lake.latestRound().byId().containsKey(table.id())
        : earlier.name() == null;
  }

  private void expireOwn(Table table, boolean sweep) {
    handOver(table);
    new OwnExpiry(lake, lifetimes).run(table, sweep);
  }

  private void handOver(Table table) {
    if (lake.housekeeping().byCatalog()) {
      Snapshots.handOver(table);
    }
  }

  private static void compactHistory(Table history) {
    List<DataFile> files =
        ParquetFiles.plan(history, Expressions.alwaysTrue()).stream()
            .map(FileScanTask::file)
            .toList();
    LogUpkeep.merge(
        history,
        SmallFiles.groups(files, file -> file, file -> 0),
        history.schema(),
        () -> new FileSettings(ParquetFiles.newFile(history, ""), history.schema()).open());
  }

  /** Capture forgets a dropped table when its retention ends. Its files go here. */
  private void purgeForgotten(Batch batch) {
    Set<Integer> known = batch.end().tables().stream().map(MirroredTable::id).collect(toSet());
    IntPredicate forgotten = id -> id < batch.end().nextTableId() && !known.contains(id);
    for (TableIdentifier id : lake.internalTables()) {
      if (lake.sourceTable(id).stream().anyMatch(forgotten)) {
        lake.find(id)
            .filter(table -> Erasure.usersReferences(table).isEmpty())
            .ifPresent(table -> Purge.run(lake, id, table));
      }
    }
  }

  private void sweepDocuments(Batch batch) {
    SourceCommit reached = batch.end().lastCommit();
    if (reached == null) {
      return;
    }
    Set<String> awaited = new HashSet<>();
    batch.end().tables().stream()
        .flatMap(table -> table.resets().stream())
        .map(Reset::copy)
        .filter(Objects::nonNull)
        .forEach(copy -> awaited.add(copy.id()));
    Instant longAgo = reached.time().minus(DOCUMENT_GRACE);
    // A copy that was refused still names values. While none is awaited, no note can claim it.
    boolean noneAwaited =
        batch.end().tables().stream()
            .noneMatch(table -> table.isFollowed() && table.awaited() != null);
    boolean erasable = lifetimes.erasePeriod() != null && noneAwaited;
    if (noneAwaited) {
      deleteBefore(horizon(), PartialCopy.in(lake), Set.of());
    }
    deleteBefore(erasable ? horizon() : longAgo, StagedCopy.in(lake), awaited);
    deleteBefore(longAgo, CopyProgress.in(lake), Set.of());
    deleteBefore(longAgo, new Documents<>(lake, Documents.NOTES, Object.class), Set.of());
  }

  private static void deleteBefore(Instant limit, Documents<?> documents, Set<String> spared) {
    documents.deleteAll(
        documents.writtenBefore(limit).stream().filter(key -> !spared.contains(key)).toList());
  }

  private Instant horizon() {
    return Instant.now().minus(lifetimes.queryAge());
  }

  /** An earlier answer only keeps more, so it serves for a while. */
  private synchronized Round oldest() {
    if (oldestReadAt.plus(lifetimes.interval().dividedBy(2)).isBefore(Instant.now())) {
      oldestReadAt = Instant.now();
      oldest = lake.rounds().at(horizon()).orElse(oldest);
    }
    return oldest;
  }

  private static Set<Long> named(Round round, int id) {
    Set<Long> snapshots = new HashSet<>();
    Optional.ofNullable(round.byId().get(id))
        .ifPresent(table -> table.snapshots().forEach(from -> snapshots.add(from.snapshotId())));
    Optional.ofNullable(round.finished())
        .map(finished -> finished.snapshots().get(id))
        .ifPresent(snapshots::add);
    return snapshots;
  }

  private static long appliedBatch(Round round, int id) {
    AppliedTable applied = round.byId().get(id);
    return applied == null ? 0 : applied.snapshots().get(0).mark().batch();
  }
}
