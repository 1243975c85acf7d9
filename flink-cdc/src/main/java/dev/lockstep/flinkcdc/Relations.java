package dev.lockstep.flinkcdc;

import static java.util.Objects.requireNonNull;

import io.debezium.connector.postgresql.PostgresConnectorConfig;
import io.debezium.connector.postgresql.PostgresObjectUtils;
import io.debezium.connector.postgresql.PostgresSchema;
import io.debezium.connector.postgresql.PostgresTopicSelector;
import io.debezium.connector.postgresql.connection.PostgresConnection;
import io.debezium.relational.Table;
import java.util.HashMap;
import java.util.Map;

/**
 * The tables that the decoder has been told of, by OID. The connector keeps them by name, and would
 * decode one table's rows as another's once two have swapped names.
 */
final class Relations extends PostgresSchema {
  private final Map<Integer, Table> byOid = new HashMap<>();

  Relations(PostgresConnectorConfig settings, PostgresConnection catalog) {
    super(
        settings,
        catalog.getTypeRegistry(),
        catalog.getDefaultValueConverter(),
        PostgresTopicSelector.create(settings),
        PostgresObjectUtils.newPostgresValueConverterBuilder(settings)
            .build(catalog.getTypeRegistry()));
  }

  @Override
  public void applySchemaChangesForTable(int oid, Table table) {
    byOid.put(oid, table);
  }

  @Override
  public Table tableFor(int oid) {
    return requireNonNull(byOid.get(oid), "a row came before its Relation message");
  }
}
