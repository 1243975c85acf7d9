package dev.lockstep.cli.query;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Shape;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.past.Moment;
import dev.lockstep.sink.past.Tags;
import dev.lockstep.sink.targets.Targets;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.util.SnapshotUtil;

/** A mirror's targets and live views at one of its tags, under the names of that time. */
final class TaggedRelations implements Relations {
  private final Lake lake;
  private final String tag;
  private final Relations present;
  private final ParquetScan scan;
  private final Boundary today;
  private final Map<Integer, AppliedTable> applied;
  private final Map<TableIdentifier, Integer> byName = new LinkedHashMap<>();

  TaggedRelations(Lake lake, String tag, Relations present, ParquetScan scan) {
    this.lake = lake;
    this.tag = tag;
    this.present = present;
    this.scan = scan;
    this.today = Moment.lastBatch(lake).end();
    this.applied = lake.latestRound().byId();
    new Tags(lake)
        .find(tag)
        .ifPresent(
            found ->
                found
                    .tables()
                    .forEach(
                        (table, name) ->
                            name.targetAndLiveView().forEach(id -> byName.put(id, table))));
  }

  @Override
  public Optional<Relation> find(TableIdentifier id) {
    Integer table = byName.get(id);
    if (table != null) {
      return Optional.of(tagged(table).orElseThrow(() -> untagged(id)));
    } else if (applied.values().stream()
        .map(AppliedTable::name)
        .anyMatch(name -> name != null && name.targetAndLiveView().contains(id))) {
      throw untagged(id);
    }
    return present.find(id);
  }

  @Override
  public Map<TableIdentifier, Schema> list() {
    Map<TableIdentifier, Schema> all = new LinkedHashMap<>();
    byName.forEach(
        (id, table) -> tagged(table).ifPresent(relation -> all.put(id, relation.schema())));
    return all;
  }

  private Optional<Relation> tagged(int table) {
    Shape shape = Optional.ofNullable(applied.get(table)).map(AppliedTable::shape).orElse(null);
    return new Targets(lake)
        .current(table)
        .filter(target -> target.refs().containsKey(tag))
        .map(
            target -> {
              Snapshot snapshot = target.snapshot(tag);
              Schema schema =
                  TypeUtil.selectNot(
                      SnapshotUtil.schemaFor(target, snapshot.snapshotId()),
                      forbiddenFields(table));
              return new Relation(
                  schema, shape, need -> scan.sql(target, snapshot.snapshotId(), schema, need));
            });
  }

  /** What a rule keeps out today stays out, though the tag has it. */
  private Set<Integer> forbiddenFields(int id) {
    Set<Integer> fields = new HashSet<>();
    for (MirroredTable table : today.table(id).stream().toList()) {
      for (Column column : table.shape().columns()) {
        if (!table.choice().allows(column)) {
          int nested = column.type().nestedIds();
          fields.add(column.targetId());
          fields.add(column.targetId() + 1);
          IntStream.range(0, nested).forEach(i -> fields.add(column.targetId() + 2 + i));
        }
      }
    }
    return fields;
  }

  private LockstepException untagged(TableIdentifier id) {
    return LockstepException.refused(
        "no table had the name " + id + " at the tag " + tag,
        "`SHOW TABLES` lists those that it has");
  }
}
