package dev.lockstep.sink.past;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Era;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Shape;
import dev.lockstep.sink.apply.Rewind;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.Watermarks;
import dev.lockstep.sink.row.ChangeCursor;
import dev.lockstep.sink.targets.SnapshotPosition;
import dev.lockstep.sink.targets.Targets;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.util.DateTimeUtil;
import org.jspecify.annotations.Nullable;

/**
 * Some tables at the last source commit at or before a time.
 *
 * <p>Commit times need not rise with the order of commits. So a moment ends before the first
 * change, in any of its tables, that is later than the time. Each table is then a kept snapshot
 * from before that change, and its changelog from there on.
 */
public final class Moment {
  /** Where a table's rows at the moment come from. */
  public record Source(
      MirroredTable table,
      Era era,
      Table target,
      Table changelog,
      Snapshot base,
      List<DataFile> changes) {
    public Shape shape() {
      return era.of(table.shape());
    }

    /** Whether the snapshot is the table at that moment, just as it is. */
    boolean isBase() {
      return changes.isEmpty()
          && SnapshotPosition.of(base)
              .orElseThrow()
              .definition()
              .equals(SnapshotPosition.definition(table.id(), shape()));
    }
  }

  private final Lake lake;
  private final Batch batch;
  private final Instant time;
  private final Map<Integer, AppliedTable> applied;
  private final long lastChange;

  public Moment(Lake lake, Batch batch, Instant time, Collection<MirroredTable> tables) {
    this.lake = lake;
    this.batch = batch;
    this.time = time;
    this.applied = lake.latestRound().byId();
    this.lastChange =
        tables.stream().mapToLong(this::lastChangeOf).reduce(batch.end().sequence(), Math::min);
  }

  /** The newest batch of which every changelog has its rows. */
  public static Batch lastBatch(Lake lake) {
    return lake.batches()
        .get(new Watermarks(lake).read().batch())
        .or(lake.batches()::latest)
        .orElseThrow();
  }

  /** The tables that the source had at a time, by their names then. */
  public static Map<LakeName, MirroredTable> tablesAt(Batch batch, Instant time) {
    Map<LakeName, MirroredTable> tables = new LinkedHashMap<>();
    for (MirroredTable table : batch.end().tables()) {
      table.past().eraAt(time).map(Era::name).ifPresent(name -> tables.put(name, table));
    }
    return tables;
  }

  /**
   * @throws LockstepException with the range that the lake covers, if that is not this moment
   */
  public Source source(MirroredTable table) {
    Table target = target(table).orElseThrow(() -> uncovered(table, "it has no target yet"));
    Era era =
        table
            .past()
            .eraAt(time)
            .filter(then -> then.name() != null)
            .orElseThrow(() -> uncovered(table, null));
    Long wholeAfter = era.wholeAfter();
    if (time.isAfter(batch.end().commitTime())) {
      throw uncovered(table, "later commits have not been captured; `lockstep sync` does that");
    } else if (wholeAfter == null) {
      throw uncovered(
          table,
          "it awaited a copy, or its values are erased, from " + era.since() + endOfEra(table));
    }
    Table changelog = new Changelogs(lake).findOrCreate(table.id());
    List<Snapshot> bases = bases(table, target, changelog);
    Snapshot base =
        bases.stream()
            .filter(
                each ->
                    sequence(each) >= wholeAfter
                        && sequence(each) <= lastChange
                        && position(each).version() <= era.version())
            .reduce((earlier, later) -> later)
            .orElseThrow(() -> uncovered(table, null));
    if (mayLackChanges(table, bases)) {
      throw uncovered(table, "some of its changes were lost around then");
    }
    List<DataFile> changes =
        Changelogs.files(changelog, position(base).mark().batch(), batch.number());
    if (changes.stream().mapToLong(DataFile::recordCount).sum()
        < batch.mark(table).total() - position(base).mark().total()) {
      throw LockstepException.external(
          "the changelog of " + table.name() + " lacks changes",
          "try again; if this lasts, see `lockstep status`",
          null);
    }
    return new Source(
        table,
        era,
        target,
        changelog,
        base,
        changes.stream()
            .filter(file -> FileStatistics.lowest(file, ChangelogSchema.SEQUENCE) <= lastChange)
            .toList());
  }

  /**
   * Replays a table's changes.
   *
   * @param place its target, or a table with the same files that writes new ones elsewhere
   */
  Rewind rewind(Source source, Table place) {
    Rewind rewind = new Rewind(place, source.changelog(), source.shape(), source.base());
    rewind.replay(
        lake,
        source.changelog(),
        source.changes(),
        lastChange,
        source.table().source().partitioned());
    return rewind;
  }

  /**
   * A table whose current snapshot has the rows of that moment, with its new files in a local
   * folder.
   */
  public Table read(Source source, Path folder) {
    return rewind(source, LocalOverlay.of(source.target(), folder)).stage().table();
  }

  private long lastChangeOf(MirroredTable table) {
    long[] last = {
      table.past().erasAfter(time).stream().mapToLong(Era::after).findFirst().orElse(Long.MAX_VALUE)
    };
    Table changelog = lake.find(lake.changelogId(table.id())).orElse(null);
    if (changelog == null) {
      return last[0];
    }
    long micros = DateTimeUtil.microsFromInstant(time);
    ChangeCursor cursor = ChangeCursor.withCommitTimes(List.of());
    for (FileScanTask task :
        ParquetFiles.plan(
            changelog, Expressions.greaterThan(ChangelogSchema.COMMIT_TIME.name(), micros))) {
      long first = FileStatistics.lowest(task.file(), ChangelogSchema.SEQUENCE);
      if (FileStatistics.lowest(task.file(), ChangelogSchema.COMMIT_TIME) > micros) {
        last[0] = Math.min(last[0], first - 1);
      } else if (first <= last[0]) {
        cursor.read(
            changelog.io(),
            task.file(),
            row ->
                last[0] =
                    row.commitTime() > micros ? Math.min(last[0], row.sequence() - 1) : last[0]);
      }
    }
    return last[0];
  }

  /**
   * Where a gap was noticed only later, just an apply after the moment proves that it had not
   * begun.
   */
  private boolean mayLackChanges(MirroredTable table, List<Snapshot> bases) {
    Optional<Era> gap =
        table.past().erasAfter(time).stream().filter(era -> era.wholeAfter() == null).findFirst();
    boolean undated =
        gap.map(era -> !era.dated())
            .orElseGet(() -> batch.hasGap(table, position(bases.get(bases.size() - 1)).mark()));
    long noticed = gap.map(Era::after).orElse(Long.MAX_VALUE);
    return undated
        && bases.stream()
            .noneMatch(base -> sequence(base) <= noticed && !commitTime(base).isBefore(time));
  }

  /** The snapshots from which the changelog still leads on, oldest first. */
  private static List<Snapshot> bases(MirroredTable table, Table target, Table changelog) {
    long trimmed = Changelogs.trimmedUpTo(changelog);
    return SnapshotPosition.allIn(target).stream()
        .filter(
            base ->
                position(base).mark().batch() >= trimmed && sequence(base) >= table.past().purge())
        .toList();
  }

  private Optional<Table> target(MirroredTable table) {
    return Optional.ofNullable(applied.get(table.id()))
        .flatMap(known -> new Targets(lake).find(known.id(), known.name()));
  }

  private String endOfEra(MirroredTable table) {
    return table.past().erasAfter(time).stream()
        .filter(era -> era.wholeAfter() != null)
        .findFirst()
        .map(era -> " to " + era.since())
        .orElse(" on");
  }

  private LockstepException uncovered(MirroredTable table, @Nullable String reason) {
    Instant last = batch.end().commitTime();
    Optional<Instant> first =
        target(table)
            .flatMap(
                target ->
                    bases(table, target, new Changelogs(lake).findOrCreate(table.id())).stream()
                        .findFirst())
            .flatMap(
                base ->
                    table.past().eras().stream()
                        .findFirst()
                        .map(era -> Collections.max(List.of(era.since(), commitTime(base)))));
    return LockstepException.refused(
        "the lake does not have %s as of %s%s"
            .formatted(table.name(), time, reason == null ? "" : ": " + reason),
        first
            .map(
                from ->
                    "it covers that table from "
                        + from
                        + " to "
                        + requireNonNullElse(table.droppedAt(), last))
            .orElse("it covers that table from its next apply on"));
  }

  private static Targets.Position position(Snapshot base) {
    return SnapshotPosition.of(base).orElseThrow().position();
  }

  private static long sequence(Snapshot base) {
    return position(base).sequence();
  }

  private static Instant commitTime(Snapshot base) {
    return SnapshotPosition.of(base).orElseThrow().commitTime();
  }
}
