package dev.lockstep.cli.query;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.Mark;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Refusal;
import dev.lockstep.core.state.Round;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.state.TargetSnapshot;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.lake.InitialDefaults;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.TargetSchema;
import dev.lockstep.sink.lake.Watermarks;
import dev.lockstep.sink.targets.Targets;
import dev.lockstep.sink.view.FeedQuery;
import dev.lockstep.sink.view.LiveQuery;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Binder;
import org.apache.iceberg.expressions.Expressions;

/**
 * A mirror's live views and change feeds, each as a DuckDB query.
 *
 * <p>It reads the watermarks once, so all live views stand at one source commit, and checks what a
 * stored view's guard checks.
 */
final class PresentRelations implements Relations {
  /** What was read does not belong together, as the mirror was between two of its commits. */
  static final class OutOfStepException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    OutOfStepException(TableIdentifier view, String refusal) {
      super(view + refusal);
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

  PresentRelations(Lake lake, Watermarks watermarks, DuckDb duck, ParquetScan scan) {
    this.lake = lake;
    this.duck = duck;
    this.scan = scan;
    this.round = lake.latestRound();
    this.published = watermarks.read();
    this.now = Instant.now();
  }

  @Override
  public Optional<Relation> find(TableIdentifier id) {
    for (AppliedTable table : round.tables()) {
      LakeName name = table.name();
      if (name != null && name.liveView().equals(id)) {
        return Optional.of(liveView(table, name));
      } else if (name != null && name.changeFeed().equals(id)) {
        return Optional.of(
            new Relation(feedSchema(table), table.shape(), need -> changeFeed(table, name, need)));
      } else if (name != null && (name.target().equals(id) || name.history().equals(id))) {
        return scan.find(lake, id, table.shape());
      }
    }
    return Optional.empty();
  }

  @Override
  public Map<TableIdentifier, Schema> list() {
    Map<TableIdentifier, Schema> all = new LinkedHashMap<>();
    Set<Integer> withHistory =
        lake.batches().latest().stream()
            .flatMap(batch -> batch.end().tables().stream())
            .filter(table -> table.rules().history())
            .map(MirroredTable::id)
            .collect(toSet());
    List<TableIdentifier> stored = new ArrayList<>(List.of(lake.ddlHistoryId()));
    for (AppliedTable table : round.tables()) {
      LakeName name = table.name();
      if (name != null) {
        Schema schema = TargetSchema.of(table.shape(), table.shape().current());
        all.putAll(
            Map.of(
                name.target(),
                schema,
                name.liveView(),
                schema,
                name.changeFeed(),
                feedSchema(table)));
        if (withHistory.contains(table.id())) {
          stored.add(name.history());
        }
      }
    }
    stored.forEach(id -> scan.find(lake, id, null).ifPresent(found -> all.put(id, found.schema())));
    return all;
  }

  private Schema feedSchema(AppliedTable table) {
    return new FeedQuery(duck, table.shape()).schema();
  }

  private Relation liveView(AppliedTable table, LakeName name) {
    TableIdentifier view = name.liveView();
    String refusal = table.refusal();
    if (refusal != null) {
      throw LockstepException.refused(view + Refusal.lasting(refusal), "see `lockstep status`");
    }
    Supplier<RuntimeException> outOfStep = () -> refusal(table, view);
    Table target = new Targets(lake).find(table.id(), name).orElseThrow(outOfStep);
    Mark visible = published.visible(table.id(), now).orElseThrow(outOfStep);
    TargetSnapshot named =
        table.snapshots().stream()
            .filter(from -> from.mark().epoch() == visible.epoch())
            .findFirst()
            .orElseThrow(outOfStep);
    // A catalog may keep no earlier snapshot. The current one then says where it stands.
    TargetSnapshot from =
        target.snapshot(named.snapshotId()) != null
            ? named
            : new TargetSnapshot(
                Targets.position(target).mark(),
                target.currentSnapshot().snapshotId(),
                named.shape());
    if (from.mark().epoch() != visible.epoch() || from.mark().batch() > visible.batch()) {
      throw outOfStep.get();
    }
    return new Relation(
        TargetSchema.of(from.shape(), from.shape().current()),
        from.shape(),
        need -> merge(table, view, target, from, visible, need));
  }

  private RuntimeException refusal(AppliedTable table, TableIdentifier view) {
    String refusal = published.refusal(table.id()).orElse(Refusal.OUT_OF_STEP);
    return Refusal.isPassing(refusal)
        ? new OutOfStepException(view, refusal)
        : LockstepException.refused(view + refusal, "see `lockstep status`");
  }

  private String merge(
      AppliedTable table,
      TableIdentifier view,
      Table target,
      TargetSnapshot from,
      Mark visible,
      Need wanted)
      throws SQLException {
    Shape shape = from.shape();
    Mark applied = from.mark();
    LiveQuery live = new LiveQuery(duck, shape);
    Schema columns = InitialDefaults.forReading(live.schema(), shape);
    if (visible.total() == applied.total()) {
      return scan.sql(target, from.snapshotId(), columns, wanted);
    }
    Need need =
        wanted.with(identity(shape)).sparing(Math.max(0, visible.total() - applied.total()));
    String rows = scan.sql(target, from.snapshotId(), columns, need);
    Table changelog = changelog(table, view);
    List<FileScanTask> files = batches(changelog, applied.batch(), visible.batch());
    Schema schema = ChangelogSchema.of(shape.columnsAt(shape.current()));
    String changes =
        between(
            scan.sql(changelog, schema, files, need.ofChangelog(shape)),
            applied.batch(),
            visible.batch());
    if (count(files, changes, applied, visible) != visible.total() - applied.total()) {
      throw refusal(table, view);
    }
    String last = Long.toString(visible.batch());
    return live.sql(rows, changes, last, last);
  }

  /** The fields by which a delete finds its row. */
  private static Set<Integer> identity(Shape shape) {
    Set<Integer> fields = new HashSet<>(Set.of(ChangelogSchema.LEAF.fieldId()));
    for (Column column : shape.identityAt(shape.current())) {
      fields.add(column.targetId());
      if (column.type().canBeInexact()) {
        fields.add(shape.version(shape.current()).exactId());
      }
    }
    return fields;
  }

  private String changeFeed(AppliedTable table, LakeName name, Need need) throws SQLException {
    Table changelog = changelog(table, name.changeFeed());
    long last = published.visible(table.id(), now).orElse(Mark.START).batch();
    List<FileScanTask> files = batches(changelog, BEFORE_ALL, last);
    Schema schema = ChangelogSchema.of(table.shape().columns());
    int version = table.shape().current();
    List<FileScanTask> newer =
        files.stream()
            .filter(task -> FileStatistics.highest(task.file(), ChangelogSchema.VERSION) > version)
            .toList();
    Need stored = need.ofChangelog(table.shape());
    if (!newer.isEmpty()) {
      long firstNewer =
          number(
              "SELECT min(_batch) FROM "
                  + scan.sql(changelog, schema, newer, stored)
                  + " WHERE _version > "
                  + version);
      last = Math.min(last, firstNewer - 1);
    }
    // Only the feed's own columns have the same ids and values in the changelog.
    boolean prunes =
        Binder.boundReferences(feedSchema(table).asStruct(), List.of(need.filter()), true).stream()
            .allMatch(id -> id < Shape.FIRST_ID);
    String changes =
        scan.sql(changelog, schema, prunes ? need.select(feedSchema(table), files) : files, stored);
    return new FeedQuery(duck, table.shape()).sql(between(changes, BEFORE_ALL, last));
  }

  private Table changelog(AppliedTable table, TableIdentifier view) {
    return lake.find(lake.changelogId(table.id())).orElseThrow(() -> refusal(table, view));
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
    return "(SELECT * FROM %s WHERE _batch > %s AND _batch <= %s)".formatted(changes, after, upTo);
  }

  private static List<FileScanTask> batches(Table changelog, long after, long upTo) {
    String batch = ChangelogSchema.BATCH.name();
    return ParquetFiles.plan(
        changelog,
        Expressions.and(
            Expressions.greaterThan(batch, after), Expressions.lessThanOrEqual(batch, upTo)));
  }
}
