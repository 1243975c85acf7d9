package dev.lockstep.sink.upkeep;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.targets.Targets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.ManageSnapshots;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * Expires a target's snapshots, with the files that only they hold. Iceberg spares those that have
 * a tag.
 */
final class Snapshots {
  private Snapshots() {}

  /** Expires the snapshots that had already been superseded at this time. */
  static void expire(Table table, Instant time) {
    expire(table, time, 1);
  }

  /** The same, but spares those that the table's {@code history.expire.*} properties keep. */
  static void expireUnlessKept(Table table, Instant time) {
    Long age =
        PropertyUtil.propertyAsNullableLong(
            table.properties(), TableProperties.MAX_SNAPSHOT_AGE_MS);
    Instant keptFrom = age == null ? time : Instant.now().minusMillis(age);
    expire(
        table,
        keptFrom.isBefore(time) ? keptFrom : time,
        PropertyUtil.propertyAsInt(table.properties(), TableProperties.MIN_SNAPSHOTS_TO_KEEP, 1));
  }

  private static void expire(Table table, Instant time, int kept) {
    Snapshot currentThen = currentAt(table, time).orElse(null);
    if (currentThen == null) {
      return;
    }
    List<Long> old = new ArrayList<>();
    unreferencedBefore(table, currentThen).forEach(snapshot -> old.add(snapshot.snapshotId()));

    SnapshotUtil.currentAncestorIds(table).stream().limit(kept).forEach(old::remove);
    if (old.isEmpty()) {
      return;
    }
    ExpireSnapshots expiry =
        table.expireSnapshots().expireOlderThan(currentThen.timestampMillis()).retainLast(kept);
    if (TableUtil.formatVersion(table) >= TableEdit.FORMAT_3) {
      // Without the ids, Iceberg deletes a Puffin file with the first of its vectors that expires.
      old.forEach(expiry::expireSnapshotId);
      // An old schema may hold the default of a column that has been dropped since.
      expiry.cleanExpiredMetadata(true);
    }
    expiry.commit();
  }

  /** The snapshot that was the current one at this time, if it is still kept. */
  static Optional<Snapshot> currentAt(Table table, Instant time) {
    return snapshots(table)
        .filter(snapshot -> snapshot.timestampMillis() < time.toEpochMilli())
        .max(Comparator.comparingLong(Snapshot::sequenceNumber));
  }

  static List<Snapshot> unreferencedBefore(Table table, Snapshot later) {
    Set<Long> referenced =
        table.refs().values().stream().map(SnapshotRef::snapshotId).collect(toSet());
    return snapshots(table)
        .filter(snapshot -> snapshot.sequenceNumber() < later.sequenceNumber())
        .filter(snapshot -> !referenced.contains(snapshot.snapshotId()))
        .toList();
  }

  /**
   * Undoes what a table has from the time when Lockstep did its upkeep. Any tag stops some
   * catalogs'.
   */
  static void handOver(Table table) {
    List<String> pins =
        table.refs().keySet().stream().filter(name -> name.startsWith(Targets.PIN_PREFIX)).toList();
    TableEdit edit = new TableEdit(table);
    pins.forEach(pin -> edit.change(builder -> builder.removeRef(pin)));
    if (table.properties().containsKey(TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED)) {
      edit.change(
          builder ->
              builder.removeProperties(
                  Set.of(TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED)));
    }
    edit.commit();
  }

  private static Stream<Snapshot> snapshots(Table table) {
    return StreamSupport.stream(table.snapshots().spliterator(), false);
  }

  /** Removes the pins of snapshots that are older than every named one, and not spared. */
  static void unpinBefore(Table table, Set<Long> named, Set<Long> spared) {
    long oldest =
        named.stream()
            .map(table::snapshot)
            .filter(Objects::nonNull)
            .mapToLong(Snapshot::sequenceNumber)
            .min()
            .orElse(0);
    List<String> pins =
        table.refs().entrySet().stream()
            .filter(pin -> pin.getKey().startsWith(Targets.PIN_PREFIX))
            .filter(pin -> table.snapshot(pin.getValue().snapshotId()).sequenceNumber() < oldest)
            .filter(pin -> !spared.contains(pin.getValue().snapshotId()))
            .map(Map.Entry::getKey)
            .toList();
    if (!pins.isEmpty()) {
      ManageSnapshots removal = table.manageSnapshots();
      pins.forEach(removal::removeTag);
      removal.commit();
    }
  }
}
