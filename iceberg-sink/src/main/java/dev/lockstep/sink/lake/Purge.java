package dev.lockstep.sink.lake;

import java.util.Collection;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SupportsBulkOperations;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Drops a table together with its files, whether or not the catalog offers that. */
public final class Purge {
  private static final Logger LOG = LoggerFactory.getLogger(Purge.class);

  private Purge() {}

  /** Returns false if the catalog has refused to delete the files, and Lockstep must not. */
  public static boolean run(Lake lake, TableIdentifier id, Table table) {
    TableFolder folder = TableFolder.of(table);
    boolean cleans = lake.housekeeping().cleans(table);
    // A removal that is cut short reads the journals again.
    boolean isJournal = id.equals(lake.batches().id()) || id.equals(lake.rounds().id());
    if (cleans && !isJournal) {
      // Nothing would find these after a crash, once the table is gone.
      lake.requireTerm();
      delete(
          table.io(),
          folder.list(table.io()).stream()
              .map(FileInfo::location)
              .filter(TableFolder::isLockstepData)
              .toList());
    }
    boolean purged = drop(lake, id);
    if (cleans) {
      deleteRest(lake, table, folder, purged);
    }
    return purged || cleans;
  }

  public static void delete(FileIO io, Collection<String> files) {
    if (io instanceof SupportsBulkOperations store) {
      store.deleteFiles(files);
    } else {
      files.forEach(io::deleteFile);
    }
  }

  private static boolean drop(Lake lake, TableIdentifier id) {
    try {
      lake.drop(id, true);
      return true;
    } catch (RuntimeException e) {
      if (!Refusals.is(e)) {
        throw e;
      }
      lake.drop(id, false);
      return false;
    }
  }

  private static void deleteRest(Lake lake, Table table, TableFolder folder, boolean purged) {
    try {
      delete(table.io(), folder.list(table.io()).stream().map(FileInfo::location).toList());
      if (table.io() instanceof SupportsPrefixOperations store
          && !store.listPrefix(folder.location() + "/").iterator().hasNext()) {
        store.deletePrefix(folder.location() + "/"); // A disk has the empty folders still.
      }
    } catch (RuntimeException e) {
      if (!purged) {
        throw e;
      }
      // A catalog that signs each request signs none for a table that it has dropped.
      LOG.debug("left the rest of {} to the catalog: {}", table.name(), lake.settings().reasons(e));
    }
  }
}
