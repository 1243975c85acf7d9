package dev.lockstep.sink.upkeep;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.sink.targets.Targets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.ManageSnapshots;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;

/** Expires snapshots, with the files that only they hold. Iceberg spares those that have a tag. */
final class Snapshots {
  private Snapshots() {}

  /** Expires the snapshots that had already been superseded at this time. */
  static void expire(Table table, Instant time) {
    Set<Long> referenced =
        table.refs().values().stream().map(SnapshotRef::snapshotId).collect(toSet());
    List<Snapshot> snapshots = new ArrayList<>();
    table.snapshots().forEach(snapshots::add);
    long currentThen =
        snapshots.stream()
            .mapToLong(Snapshot::timestampMillis)
            .filter(millis -> millis <= time.toEpochMilli())
            .max()
            .orElse(0);
    if (snapshots.stream()
        .anyMatch(
            old -> old.timestampMillis() < currentThen && !referenced.contains(old.snapshotId()))) {
      table.expireSnapshots().expireOlderThan(currentThen).commit();
    }
  }

  /** Removes the pins of snapshots that are older than every one of these. */
  static void unpinBefore(Table table, Set<Long> named) {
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
            .map(Map.Entry::getKey)
            .toList();
    if (!pins.isEmpty()) {
      ManageSnapshots removal = table.manageSnapshots();
      pins.forEach(removal::removeTag);
      removal.commit();
    }
  }
}
