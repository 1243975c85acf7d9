package dev.lockstep.cli.query;

import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;

/** What one mirror shows to one query. */
interface Relations {
  /**
   * @param id in lower case
   */
  Optional<Relation> find(TableIdentifier id);

  /** The columns of all that it has, without a look at any table. */
  Map<TableIdentifier, Schema> list();
}
