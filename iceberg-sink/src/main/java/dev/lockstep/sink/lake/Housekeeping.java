package dev.lockstep.sink.lake;

import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.util.PropertyUtil;

/**
 * Who cleans the lake up, and how much history the mirror's own tables keep meanwhile.
 *
 * <p>Each snapshot adds a kilobyte to every later metadata file, and those tables take a commit for
 * each batch. A running query needs their files, but not their history. So a commit drops the
 * snapshots that are neither recent nor the last of their period, and deletes nothing. The snapshot
 * that was current at the start of any period stays known, and by it upkeep later tells which files
 * no query can still need.
 *
 * @param byCatalog whether the catalog expires and deletes, so that Lockstep tags, lists and
 *     deletes nothing
 * @param period of which the last snapshot is kept
 */
public record Housekeeping(boolean byCatalog, Duration period) {
  public static final Housekeeping USUAL = new Housekeeping(false, Duration.ofSeconds(450));

  private static final int RECENT_SNAPSHOTS = 4;

  /**
   * Whether Lockstep expires a table's snapshots and deletes its files. Nessie's tables forbid it.
   */
  public boolean cleans(Table table) {
    return !byCatalog && allowsExpiry(table);
  }

  public static boolean allowsExpiry(Table table) {
    return PropertyUtil.propertyAsBoolean(
        table.properties(), TableProperties.GC_ENABLED, TableProperties.GC_ENABLED_DEFAULT);
  }

  /** Whether the store is told to skip deletes in silence, as Lakekeeper does for soft deletion. */
  public static boolean skipsDeletes(Table table) {
    return !Boolean.parseBoolean(table.io().properties().getOrDefault("s3.delete-enabled", "true"));
  }

  /** The start of the period that holds a time. */
  public Instant startOfPeriod(Instant time) {
    return Instant.ofEpochMilli(periodOf(time.toEpochMilli()) * period.toMillis());
  }

  /** Commits an edit of one of the mirror's own tables, and with it drops the needless history. */
  public void commitThinned(TableEdit edit) {
    // Only a listing finds the files of a snapshot that was dropped here.
    if (edit.addsSnapshot()
        && (byCatalog || edit.table().io() instanceof SupportsPrefixOperations)) {
      List<Snapshot> needless = needless(edit.metadata(), TableFolder.of(edit.table()));
      if (!needless.isEmpty()) {
        edit.change(builder -> builder.removeSnapshots(needless));
      }
    }
    edit.commit();
  }

  private List<Snapshot> needless(TableMetadata table, TableFolder folder) {
    Set<Long> referenced =
        table.refs().values().stream().map(SnapshotRef::snapshotId).collect(toSet());
    List<Snapshot> ours =
        table.snapshots().stream()
            .filter(snapshot -> folder.isMarked(snapshot.manifestListLocation()))
            .sorted(Comparator.comparingLong(Snapshot::sequenceNumber))
            .toList();
    return IntStream.range(0, ours.size() - RECENT_SNAPSHOTS)
        .filter(
            i ->
                periodOf(ours.get(i).timestampMillis())
                    == periodOf(ours.get(i + 1).timestampMillis()))
        .mapToObj(ours::get)
        .filter(snapshot -> !referenced.contains(snapshot.snapshotId()))
        .toList();
  }

  private long periodOf(long millis) {
    return Math.floorDiv(millis, period.toMillis());
  }
}
