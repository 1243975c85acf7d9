package dev.lockstep.sink.view;

import static java.util.stream.Collectors.joining;

import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Refusal;
import dev.lockstep.sink.lake.Lake;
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

  private static final Template CHANGE_FEED = new Template("change-feed.sql");

  private final Lake lake;
  private final List<IcebergViewEngine> engines;
  private final Watermarks watermarks;
  private final @Nullable ViewStore store;

  public Views(Lake lake) {
    this.lake = lake;
    this.engines = List.of(new SparkEngine(null), new TrinoEngine(lake.settings().trinoCatalog()));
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
    LiveView view = new LiveView(lake, table, name);
    put(
        name.liveView(),
        view.schema(),
        lake.ownership(table.id()),
        engine ->
            refusal == null
                ? view.sql(engine)
                : stub(engine, view.schema(), name.liveView() + Refusal.lasting(refusal)));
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
      fail(id, id + Refusal.passing(reason));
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

  private void put(
      TableIdentifier id,
      Schema schema,
      Map<String, String> marks,
      Function<IcebergViewEngine, String> query) {
    if (store != null) {
      watermarks.create();
      Map<String, String> queries = new LinkedHashMap<>();
      engines.forEach(engine -> queries.put(engine.name(), query.apply(engine)));
      store.put(id, schema, queries, marks);
    }
  }

  private String changeFeed(IcebergViewEngine engine, AppliedTable table) {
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
  private static String stub(IcebergViewEngine engine, Schema schema, String message) {
    String fail = engine.fail(engine.literal(message));
    return schema.columns().stream()
        .map(field -> engine.cast(fail, field.type()) + " AS " + engine.identifier(field.name()))
        .collect(joining(", ", "SELECT ", "\nWHERE " + engine.cast(fail, Types.BooleanType.get())));
  }
}
