package dev.lockstep.core.name;

import java.util.List;
import org.apache.iceberg.catalog.TableIdentifier;

/** Where a table shows in the lake. The namespace includes the mirror's prefix. */
public record LakeName(String namespace, String table) {

  public TableIdentifier target() {
    return TableIdentifier.of(namespace, table);
  }

  public TableIdentifier liveView() {
    return TableIdentifier.of(namespace + "_live", table);
  }

  /** The two names under which a query finds the table's rows. */
  public List<TableIdentifier> targetAndLiveView() {
    return List.of(target(), liveView());
  }

  public TableIdentifier changeFeed() {
    return TableIdentifier.of(namespace + "_changes", table);
  }

  public TableIdentifier history() {
    return TableIdentifier.of(namespace + "_history", table);
  }

  @Override
  public String toString() {
    return namespace + "." + table;
  }
}
