package dev.lockstep.bench;

import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.lake.ParquetFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Types;

/**
 * Follows the highest id in an Iceberg table through its metadata alone. Ids are inserted in order
 * and a contender commits changes in order, so that id tells how far the lake has come.
 */
final class CommittedIds {
  private final Table table;
  private final String column;
  private long sequenceNumber;
  private long highest;

  CommittedIds(Table table, String column) {
    this.table = table;
    this.column = column;
  }

  /** Reads only the manifests that are new since the last call. */
  long highest() {
    table.refresh();
    Snapshot snapshot = table.currentSnapshot();
    if (snapshot != null && snapshot.sequenceNumber() > sequenceNumber) {
      for (ManifestFile manifest : snapshot.dataManifests(table.io())) {
        if (manifest.sequenceNumber() > sequenceNumber) {
          ParquetFiles.forEach(ManifestFiles.read(manifest, table.io(), table.specs()), this::note);
        }
      }
      sequenceNumber = snapshot.sequenceNumber();
    }
    return highest;
  }

  /** A changelog's record of a copy has no id, and comes before the changelog has the column. */
  private void note(DataFile file) {
    Types.NestedField id = table.schema().findField(column);
    long bound = id == null ? Long.MAX_VALUE : FileStatistics.highest(file, id);
    if (bound != Long.MAX_VALUE) {
      highest = Math.max(highest, bound);
    }
  }
}
