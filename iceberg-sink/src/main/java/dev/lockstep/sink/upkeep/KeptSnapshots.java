package dev.lockstep.sink.upkeep;

import dev.lockstep.sink.targets.SnapshotPosition;
import dev.lockstep.sink.targets.Targets;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;

/**
 * The snapshots of a target from which every moment of the retention can be replayed: one from
 * before it, the last of each seventh of it, and those on either side of a milestone.
 */
final class KeptSnapshots {
  private static final int PERIODS = 7;

  private KeptSnapshots() {}

  static Set<Long> of(Table target, Duration retention) {
    List<Snapshot> pinned = pinned(target);
    long horizon = Instant.now().minus(retention).toEpochMilli();
    long period = Math.max(1, retention.toMillis() / PERIODS);
    int first =
        (int)
            Math.max(
                0,
                pinned.stream().takeWhile(snapshot -> snapshot.timestampMillis() < horizon).count()
                    - 1);
    Set<Long> kept = new HashSet<>();
    for (int i = first; i < pinned.size(); i++) {
      Snapshot snapshot = pinned.get(i);
      Snapshot next = pinned.get(Math.min(i + 1, pinned.size() - 1));
      if (i == first
          || isMilestone(snapshot)
          || isMilestone(next)
          || snapshot.timestampMillis() / period != next.timestampMillis() / period) {
        kept.add(snapshot.snapshotId());
      }
    }
    return kept;
  }

  /** The last batch that none of them needs the changelog for. */
  static long lastNeedlessBatch(Table target) {
    return pinned(target).stream()
        .flatMap(snapshot -> SnapshotPosition.of(snapshot).stream())
        .mapToLong(stated -> stated.position().mark().batch())
        .min()
        .orElse(Long.MAX_VALUE);
  }

  private static List<Snapshot> pinned(Table target) {
    Set<String> references = target.refs().keySet();
    return SnapshotPosition.allIn(target).stream()
        .filter(snapshot -> references.contains(Targets.PIN_PREFIX + snapshot.snapshotId()))
        .toList();
  }

  private static boolean isMilestone(Snapshot snapshot) {
    return SnapshotPosition.of(snapshot).filter(SnapshotPosition::milestone).isPresent();
  }
}
