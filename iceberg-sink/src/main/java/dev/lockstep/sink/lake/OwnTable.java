package dev.lockstep.sink.lake;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** One of the tables that belong to the mirror as a whole, loaded once and then refreshed. */
public final class OwnTable {
  private final Lake lake;
  private final TableIdentifier id;
  private @Nullable Table table;
  private long listedSnapshot;

  /** A manifest never changes, and most outlast a commit. */
  private Map<String, List<DataFile>> byManifest = Map.of();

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
      Map<String, List<DataFile>> next = new LinkedHashMap<>();
      for (ManifestFile manifest : snapshot.dataManifests(table.io())) {
        List<DataFile> known = byManifest.get(manifest.path());
        next.put(manifest.path(), known == null ? read(table, manifest) : known);
      }
      byManifest = next;
      listedSnapshot = snapshot.snapshotId();
    }
    return byManifest.values().stream().flatMap(List::stream).toList();
  }

  private static List<DataFile> read(Table table, ManifestFile manifest) {
    List<DataFile> files = new ArrayList<>();
    if (manifest.hasAddedFiles() || manifest.hasExistingFiles()) {
      ParquetFiles.forEach(ManifestFiles.read(manifest, table.io(), table.specs()), files::add);
    }
    return files;
  }
}
