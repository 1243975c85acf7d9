package dev.lockstep.sink.lake;

import java.util.List;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expressions;
import org.jspecify.annotations.Nullable;

/** One of the tables that belong to the mirror as a whole, loaded once and then refreshed. */
public final class OwnTable {
  private final Lake lake;
  private final TableIdentifier id;
  private @Nullable Table table;
  private long listedSnapshot;
  private List<DataFile> listed = List.of();

  OwnTable(Lake lake, TableIdentifier id) {
    this.lake = lake;
    this.id = id;
  }

  public TableIdentifier id() {
    return id;
  }

  /** The table as the catalog has it now, at the cost of one call. */
  public synchronized Optional<Table> current() {
    if (table == null) {
      table = lake.find(id).orElse(null);
    } else {
      table.refresh();
      lake.checkLayout(table);
    }
    return lastSeen();
  }

  synchronized Optional<Table> lastSeen() {
    return Optional.ofNullable(table);
  }

  /** The table as it was last seen. It is created if need be. */
  public synchronized Table create(Schema schema) {
    if (table == null) {
      table = lake.findOrCreate(id, schema, lake.ownership());
    }
    return table;
  }

  /** Its files as it was last seen, with their statistics. */
  public synchronized List<DataFile> files() {
    Snapshot snapshot = table == null ? null : table.currentSnapshot();
    if (table != null && snapshot != null && snapshot.snapshotId() != listedSnapshot) {
      listed =
          ParquetFiles.plan(table, Expressions.alwaysTrue()).stream()
              .map(FileScanTask::file)
              .toList();
      listedSnapshot = snapshot.snapshotId();
    }
    return listed;
  }
}
