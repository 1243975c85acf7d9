package dev.lockstep.cli.query;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.name.LakeNames;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Mark;
import dev.lockstep.core.state.Round;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.lake.InitialDefaults;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.Watermarks;
import dev.lockstep.sink.targets.Targets;
import dev.lockstep.sink.view.FeedQuery;
import dev.lockstep.sink.view.LiveQuery;
import dev.lockstep.sink.view.Views;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.expressions.Expressions;

/**
 * The tables and views of the lake at one moment, each as a DuckDB query.
 *
 * <p>It reads the watermarks once, so all live views stand at one source commit, and checks what a
 * stored view's guard checks.
 */
final class Relations {
  /** What was read does not belong together, as the mirror was between two of its commits. */
  static final class OutOfStepException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    OutOfStepException(TableIdentifier view) {
      super(Views.outOfStep(view));
    }
  }

  /** The row that stands in for trimmed changes has a negative batch. */
  private static final long BEFORE_ALL = -Long.MAX_VALUE;

  private final Lake lake;
  private final DuckDb duck;
  private final ParquetScan scan;
  private final Round round;
  private final Watermarks.Published published;
  private final Instant now;

  Relations(Lake lake, Watermarks watermarks, DuckDb duck, ParquetScan scan) {
    this.lake = lake;
    this.duck = duck;
    this.scan = scan;
    this.round = lake.latestRound();
    this.published = watermarks.read();
    this.now = Instant.now();
  }

  String sql(TableIdentifier id) throws SQLException {
    TableIdentifier lowerCase =
        TableIdentifier.of(
            LakeNames.lowerCase(id.namespace().toString()), LakeNames.lowerCase(id.name()));
    for (AppliedTable table : round.tables()) {
      LakeName name = table.name();
      if (name != null && name.liveView().equals(lowerCase)) {
        return liveView(table, name);
      } else if (name != null && name.changeFeed().equals(lowerCase)) {
        return changeFeed(table, name);
      }
    }
    Table table = load(id).or(() -> load(lowerCase)).orElseThrow(() -> unknown(id));
    return scan.sql(table, table.schema(), plan(table.newScan()));
  }

  private String liveView(AppliedTable table, LakeName name) throws SQLException {
    TableIdentifier view = name.liveView();
    String refusal = table.refusal();
    if (refusal != null) {
      throw LockstepException.refused(Views.refusal(view, refusal), "see `lockstep status`");
    }
    Table target =
        new Targets(lake).find(table.id(), name).orElseThrow(() -> new OutOfStepException(view));
    // A catalog may keep no earlier snapshot. The current one then says where it stands.
    boolean isKept = target.snapshot(table.snapshotId()) != null;
    Mark applied = isKept ? table.mark() : Targets.position(target).mark();
    Mark visible =
        published
            .visible(table.id(), now)
            .filter(
                mark ->
                    mark.epoch() == table.mark().epoch()
                        && mark.epoch() == applied.epoch()
                        && mark.batch() >= applied.batch())
            .orElseThrow(() -> new OutOfStepException(view));
    long snapshot = isKept ? table.snapshotId() : target.currentSnapshot().snapshotId();

    LiveQuery live = new LiveQuery(duck, table.shape());
    Schema columns = InitialDefaults.forReading(live.schema(), table.shape());
    String rows = scan.sql(target, columns, plan(target.newScan().useSnapshot(snapshot)));
    if (visible.total() == applied.total()) {
      return rows;
    }
    Table changelog = changelog(table, view);
    List<FileScanTask> files = batches(changelog, applied.batch(), visible.batch());
    Schema schema = ChangelogSchema.of(table.shape().columnsAt(table.shape().current()));
    String changes = between(scan.sql(changelog, schema, files), applied.batch(), visible.batch());
    if (count(files, changes, applied, visible) != visible.total() - applied.total()) {
      throw new OutOfStepException(view);
    }
    String last = Long.toString(visible.batch());
    return live.sql(rows, changes, last, last);
  }

  private String changeFeed(AppliedTable table, LakeName name) throws SQLException {
    Table changelog = changelog(table, name.changeFeed());
    long last = published.visible(table.id(), now).orElse(Mark.START).batch();
    List<FileScanTask> files = batches(changelog, BEFORE_ALL, last);
    String changes = scan.sql(changelog, ChangelogSchema.of(table.shape().columns()), files);
    int version = table.shape().current();
    if (files.stream()
        .anyMatch(task -> FileStatistics.highest(task.file(), ChangelogSchema.VERSION) > version)) {
      long firstNewer =
          number("SELECT min(_batch) FROM " + changes + " WHERE _version > " + version);
      last = Math.min(last, firstNewer - 1);
    }
    return new FeedQuery(duck, table.shape()).sql(between(changes, BEFORE_ALL, last));
  }

  private Table changelog(AppliedTable table, TableIdentifier view) {
    return lake.find(lake.changelogId(table.id())).orElseThrow(() -> new OutOfStepException(view));
  }

  /** The manifests tell, unless compaction has put other batches in the same files. */
  private long count(List<FileScanTask> tasks, String changes, Mark after, Mark upTo)
      throws SQLException {
    long count = 0;
    for (FileScanTask task : tasks) {
      if (!task.deletes().isEmpty()
          || FileStatistics.lowest(task.file(), ChangelogSchema.BATCH) <= after.batch()
          || FileStatistics.highest(task.file(), ChangelogSchema.BATCH) > upTo.batch()) {
        return number("SELECT count(*) FROM " + changes);
      }
      count += task.file().recordCount();
    }
    return count;
  }

  private long number(String sql) throws SQLException {
    return duck.query(sql, rows -> rows.next() ? rows.getLong(1) : 0);
  }

  private static String between(String changes, long after, long upTo) {
    return "(SELECT * FROM "
        + changes
        + " WHERE _batch > "
        + after
        + " AND _batch <= "
        + upTo
        + ")";
  }

  private static List<FileScanTask> batches(Table changelog, long after, long upTo) {
    String batch = ChangelogSchema.BATCH.name();
    return ParquetFiles.plan(
        changelog,
        Expressions.and(
            Expressions.greaterThan(batch, after), Expressions.lessThanOrEqual(batch, upTo)));
  }

  private static List<FileScanTask> plan(TableScan scan) {
    List<FileScanTask> tasks = new ArrayList<>();
    ParquetFiles.forEach(scan.planFiles(), tasks::add);
    return tasks;
  }

  private Optional<Table> load(TableIdentifier id) {
    try {
      return Optional.of(lake.load(id));
    } catch (NoSuchTableException | NoSuchNamespaceException e) {
      return Optional.empty();
    }
  }

  private static LockstepException unknown(TableIdentifier id) {
    return LockstepException.usage(
        "the lake has no table or view " + id,
        "`lockstep status` lists the tables; one appears when its first copy is done");
  }
}
