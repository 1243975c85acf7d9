package dev.lockstep.sink.view;

import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Refusal;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.targets.SnapshotPosition;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.types.Types;

/**
 * Live views for an engine's own catalog, which Lockstep cannot replace. So they name no snapshot,
 * and last until their table's columns change.
 */
public final class PrintedViews {
  private static final Template VIEW = new Template("printed-view.sql");

  /** The engines that there are views for. */
  public enum For {
    TRINO,
    SPARK,
    FLINK,
    CLICKHOUSE
  }

  private final Lake lake;
  private final Engine engine;

  /**
   * @param catalog the name under which the engine knows the lake
   */
  public PrintedViews(Lake lake, For wanted, String catalog) {
    this.lake = lake;
    this.engine =
        switch (wanted) {
          case TRINO -> new TrinoEngine(catalog);
          case SPARK -> new SparkEngine(catalog);
          case FLINK -> new FlinkEngine(catalog);
          case CLICKHOUSE -> new ClickHouseEngine(catalog);
        };
  }

  /** The statements that create or replace the views of those tables that have names. */
  public List<String> statements(List<AppliedTable> tables) {
    Set<String> statements = new LinkedHashSet<>();
    for (AppliedTable table : tables) {
      LakeName name = table.name();
      if (name != null) {
        statements.add(engine.createSchema(name.liveView().namespace().toString()));
        statements.addAll(engine.replaceView(name.liveView(), query(table, name)));
      }
    }
    return List.copyOf(statements);
  }

  private String query(AppliedTable table, LakeName name) {
    Map<String, Object> parts = new HashMap<>();
    parts.put("target", engine.table(name.target()));
    parts.put("snapshots", engine.snapshots(name.target()));
    parts.put("history", engine.history(name.target()));
    parts.put("watermarks", engine.table(lake.watermarksId()));
    parts.put("changelog", engine.table(lake.changelogId(table.id())));
    parts.put("table", table.id());
    parts.put("epoch", engine.identifier("epoch"));
    parts.put("now", engine.now());
    parts.put("definition", engine.literal(SnapshotPosition.definition(table.id(), table.shape())));
    parts.put(
        "position",
        "%s AS batch_no, %s AS total_rows, %s AS epoch_no, %s AS defined_as"
            .formatted(
                number(SnapshotPosition.BATCH),
                number(SnapshotPosition.TOTAL),
                number(SnapshotPosition.EPOCH),
                engine.summary(SnapshotPosition.DEFINITION)));
    parts.put(
        "outdated",
        engine.literal(
            Refusal.lasting(
                "it is out of date, as its table has changed; create it again with `lockstep views --engine "
                    + engine.name()
                    + "`")));
    parts.put(
        "unplaced",
        engine.literal(
            Refusal.passing(
                "no snapshot of its target says where it stands until its next apply")));
    parts.put("checked", LiveView.checked(engine, name.liveView()));
    parts.put(
        "merge",
        new LiveQuery(engine, table.shape())
            .sql(
                "target_rows",
                "unapplied",
                "(SELECT batch_no FROM shown)",
                "(SELECT last_batch FROM guarded)"));
    return VIEW.fill(parts);
  }

  private String number(String key) {
    return engine.cast(engine.summary(key), Types.LongType.get());
  }
}
