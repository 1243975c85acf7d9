package dev.lockstep.sink.trial;

import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.Purge;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.UUID;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tables and namespaces that are no mirror's, and are removed on closing. */
final class ScratchTables implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ScratchTables.class);

  private final Lake lake;
  private final String name = "check_" + UUID.randomUUID().toString().substring(0, 8);
  private final Set<TableIdentifier> tables = new LinkedHashSet<>();
  private final Deque<Runnable> removals = new ArrayDeque<>();

  ScratchTables(Lake lake) {
    this.lake = lake;
  }

  TableIdentifier id(String suffix) {
    return TableIdentifier.of(lake.namespace(), name + suffix);
  }

  /** Creates it as a target is created. */
  Table create(TableIdentifier id) {
    createNamespace(id.namespace());
    tables.add(id);
    return lake.findOrCreate(id, new Schema(), lake.ownership());
  }

  void rename(TableIdentifier from, TableIdentifier to) {
    createNamespace(to.namespace());
    lake.rename(from, to);
    tables.remove(from);
    tables.add(to);
  }

  void atEnd(Runnable removal) {
    removals.push(removal);
  }

  private void createNamespace(Namespace namespace) {
    if (lake.catalog() instanceof SupportsNamespaces namespaces
        && !namespaces.namespaceExists(namespace)) {
      namespaces.createNamespace(namespace);
      atEnd(() -> namespaces.dropNamespace(namespace));
    }
  }

  @Override
  public void close() {
    tables.forEach(id -> atEnd(() -> lake.find(id).ifPresent(table -> remove(id, table))));
    removals.forEach(this::orWarn);
  }

  /** If the store refuses what a purge asks of it, the entry still goes. */
  private void remove(TableIdentifier id, Table table) {
    try {
      Purge.run(lake, id, table);
    } catch (RuntimeException e) {
      LOG.debug("cannot delete the files of {}: {}", id, lake.settings().reasons(e));
      try {
        lake.drop(id, true);
      } catch (RuntimeException refused) {
        lake.drop(id, false);
      }
    }
  }

  private void orWarn(Runnable removal) {
    try {
      removal.run();
    } catch (RuntimeException e) {
      LOG.warn("cannot remove all that is named {}: {}", name, lake.settings().reasons(e));
    }
  }
}
