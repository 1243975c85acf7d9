package dev.lockstep.cli.query;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Shape;
import dev.lockstep.sink.lake.InitialDefaults;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.TargetSchema;
import dev.lockstep.sink.past.Moment;
import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * A mirror's targets and live views at a time, under the names of that time. Its change feeds and
 * histories stay as they are now, so that a query can tell what has happened since.
 */
final class PastRelations implements Relations {
  private final Batch batch;
  private final Instant time;
  private final Relations present;
  private final ParquetScan scan;
  private final Path folder;
  private final Map<TableIdentifier, MirroredTable> byName = new LinkedHashMap<>();
  private final Moment moment;

  /**
   * @param named all that the query names, in lower case
   * @param folder for the files that the changes up to that time make
   */
  PastRelations(
      Lake lake,
      Instant time,
      Set<TableIdentifier> named,
      Relations present,
      ParquetScan scan,
      Path folder) {
    this.batch = Moment.lastBatch(lake);
    this.time = time;
    this.present = present;
    this.scan = scan;
    this.folder = folder;
    Moment.tablesAt(batch, time)
        .forEach((name, table) -> name.targetAndLiveView().forEach(id -> byName.put(id, table)));
    this.moment =
        new Moment(
            lake,
            batch,
            time,
            named.stream().map(byName::get).filter(Objects::nonNull).distinct().toList());
  }

  @Override
  public Optional<Relation> find(TableIdentifier id) {
    MirroredTable table = byName.get(id);
    if (table == null) {
      batch.end().tables().stream()
          .filter(other -> other.name().targetAndLiveView().contains(id))
          .reduce((earlier, later) -> later)
          .ifPresent(this::refuseLaterName);
      return present.find(id);
    }
    Moment.Source source = moment.source(table);
    Schema schema = InitialDefaults.forReading(schema(table, source.shape()), source.shape());
    return Optional.of(
        new Relation(
            schema,
            source.shape(),
            need -> {
              Table rewound = moment.read(source, folder);
              return scan.sql(rewound, rewound.currentSnapshot().snapshotId(), schema, need);
            }));
  }

  @Override
  public Map<TableIdentifier, Schema> list() {
    Map<TableIdentifier, Schema> all = new LinkedHashMap<>();
    byName.forEach(
        (id, table) ->
            all.put(id, schema(table, table.past().eraAt(time).orElseThrow().of(table.shape()))));
    return all;
  }

  private void refuseLaterName(MirroredTable table) {
    LakeName then = moment.source(table).era().name();
    throw LockstepException.usage(
        table.name() + " was named " + then + " as of " + time, "use the names of that time");
  }

  /** What a rule keeps out today stays out, though the lake may still have it. */
  private static Schema schema(MirroredTable table, Shape then) {
    List<Column> shown =
        then.columnsAt(then.current()).stream().filter(table.choice()::allows).toList();
    return TargetSchema.of(shown, then.version(then.current()));
  }
}
