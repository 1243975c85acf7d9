package dev.lockstep.sink.view;

import static java.util.stream.Collectors.joining;

import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.TargetSchema;
import dev.lockstep.sink.lake.Watermarks;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.view.View;
import org.jspecify.annotations.Nullable;

/**
 * Writes a mirror's live views and change feeds. Every method is idempotent, safe for use by
 * several threads, and does nothing in a catalog that has no views.
 */
public final class Views {
  private static final Template LIVE_VIEW = new Template("live-view.sql");
  private static final Template CHANGE_FEED = new Template("change-feed.sql");

  private final Lake lake;
  private final List<Engine> engines;
  private final Watermarks watermarks;
  private final @Nullable ViewStore store;

  public Views(Lake lake) {
    this.lake = lake;
    this.engines = List.of(new SparkEngine(), new TrinoEngine(lake.settings().trinoCatalog()));
    this.watermarks = new Watermarks(lake);
    this.store = lake.views().map(catalog -> new ViewStore(lake, catalog)).orElse(null);
  }

  /** Makes the live view start from where the target now stands, or refuse if it has to. */
  public void publish(AppliedTable table) {
    LakeName name = table.name();
    if (name == null) {
      return;
    }
    String refusal = table.refusal();
    Schema schema = TargetSchema.of(table.shape(), table.shape().current());
    put(
        name.liveView(),
        schema,
        lake.ownership(table.id()),
        engine ->
            refusal == null
                ? liveView(engine, table, name)
                : stub(engine, schema, refusal(name.liveView(), refusal)));
  }

  /** Makes the change feed show the table's columns as the target has them. */
  public void putFeed(AppliedTable table) {
    LakeName name = table.name();
    if (name != null) {
      put(
          name.changeFeed(),
          new FeedQuery(engines.get(0), table.shape()).schema(),
          lake.ownership(table.id()),
          engine -> changeFeed(engine, table));
    }
  }

  /** Makes the views that the mirror has under this name fail every query, with this reason. */
  public void refuse(LakeName name, String reason) {
    for (TableIdentifier id : List.of(name.liveView(), name.changeFeed())) {
      fail(id, refusal(id, reason));
    }
  }

  /** Drops the views that the mirror has under this name, or has them fail if that is forbidden. */
  public void remove(LakeName name) {
    if (store == null) {
      return;
    }
    for (TableIdentifier id : List.of(name.liveView(), name.changeFeed())) {
      try {
        store.drop(id);
      } catch (ForbiddenException e) {
        fail(id, id + " is gone, as its table was dropped or renamed");
      }
    }
  }

  private void fail(TableIdentifier id, String message) {
    if (store != null) {
      store
          .findOurs(id)
          .map(View::schema)
          .ifPresent(schema -> put(id, schema, Map.of(), engine -> stub(engine, schema, message)));
    }
  }

  /** What a reader is told when a view is out of step with the rest of the lake. */
  public static String outOfStep(TableIdentifier view) {
    return refusal(view, "the mirror is updating it");
  }

  /** What a reader is told when a view cannot answer. */
  public static String refusal(TableIdentifier view, String reason) {
    return view + " cannot answer now: " + reason + "; retry the query";
  }

  private void put(
      TableIdentifier id,
      Schema schema,
      Map<String, String> marks,
      Function<Engine, String> query) {
    if (store != null) {
      watermarks.create();
      Map<String, String> queries = new LinkedHashMap<>();
      engines.forEach(engine -> queries.put(engine.name(), query.apply(engine)));
      store.put(id, schema, queries, marks);
    }
  }

  private String liveView(Engine engine, AppliedTable table, LakeName name) {
    String target = engine.snapshot(name.target(), table.snapshotId());
    String merge =
        new LiveQuery(engine, table.shape())
            .sql(target, "unapplied", "(SELECT batch FROM mark)", "(SELECT batch FROM guard)");
    return LIVE_VIEW.fill(
        Map.of(
            "watermarks", engine.table(lake.watermarksId()),
            "changelog", engine.table(lake.changelogId(table.id())),
            "table", table.id(),
            "batch", table.mark().batch(),
            "total", table.mark().total(),
            "epoch", table.mark().epoch(),
            "fail", engine.fail(outOfStep(name.liveView())),
            "merge", merge));
  }

  private String changeFeed(Engine engine, AppliedTable table) {
    String changelog = engine.table(lake.changelogId(table.id()));
    return CHANGE_FEED.fill(
        Map.of(
            "changes", new FeedQuery(engine, table.shape()).sql(changelog),
            "watermarks", engine.table(lake.watermarksId()),
            "changelog", changelog,
            "table", table.id(),
            "version", table.shape().current()));
  }

  /** Each column fails too: an engine would answer a filter on a constant without any row. */
  private static String stub(Engine engine, Schema schema, String message) {
    String fail = engine.fail(message);
    return schema.columns().stream()
        .map(field -> engine.cast(fail, field.type()) + " AS " + engine.identifier(field.name()))
        .collect(joining(", ", "SELECT ", "\nWHERE " + engine.cast(fail, Types.BooleanType.get())));
  }
}
