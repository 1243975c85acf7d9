package dev.lockstep.sink.view;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.UUID;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Spark's SQL.
 *
 * @param catalog null for an Iceberg view, whose table names Spark resolves in the view's catalog
 */
record SparkEngine(@Nullable String catalog) implements IcebergViewEngine {
  private static final String OWN_CATALOG = "spark_catalog";
  private static final String EPOCH = "TIMESTAMP_NTZ '1970-01-01 00:00:00'";

  @Override
  public String name() {
    return "spark";
  }

  @Override
  public String identifier(String name) {
    return '`' + name.replace("`", "``") + '`';
  }

  @Override
  public String literal(String text) {
    // Spark substitutes ${variables} before it parses, even inside quotes.
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("$", "\\044") + "'";
  }

  @Override
  public String table(TableIdentifier id) {
    return qualified(catalog, id);
  }

  @Override
  public String snapshots(TableIdentifier id) {
    return table(id) + ".snapshots";
  }

  @Override
  public String history(TableIdentifier id) {
    return table(id) + ".history";
  }

  @Override
  public String createSchema(String name) {
    return "CREATE SCHEMA IF NOT EXISTS " + OWN_CATALOG + "." + identifier(name);
  }

  @Override
  public List<String> replaceView(TableIdentifier id, String query) {
    return List.of("CREATE OR REPLACE VIEW " + qualified(OWN_CATALOG, id) + " AS\n" + query);
  }

  @Override
  public String snapshot(TableIdentifier id, long snapshotId) {
    // Iceberg does not qualify a name that is followed by VERSION AS OF.
    return table(id) + "." + identifier("snapshot_id_" + snapshotId);
  }

  @Override
  public String fail(String message) {
    return "raise_error(" + message + ")";
  }

  @Override
  public String type(Type type) {
    return switch (type.typeId()) {
      case LONG -> "bigint";
      case UUID -> "string";
      case TIMESTAMP ->
          ((Types.TimestampType) type).shouldAdjustToUTC() ? "timestamp_ltz" : "timestamp_ntz";
      case LIST -> "array<" + type(type.asListType().elementType()) + ">";
      case STRUCT ->
          type.asStructType().fields().stream()
              .map(field -> identifier(field.name()) + ": " + type(field.type()))
              .collect(joining(", ", "struct<", ">"));
      default -> type.toString();
    };
  }

  @Override
  public String struct(Types.StructType type, List<String> fields) {
    return cast("struct(" + String.join(", ", fields) + ")", type);
  }

  @Override
  public String withZone(String timestamp) {
    return "timestamp_seconds(CAST(" + timestamp + " - " + EPOCH + " AS decimal(20, 6)))";
  }

  @Override
  public String withoutZone(String timestamp) {
    return "(" + EPOCH + " + INTERVAL '0.000001' SECOND * unix_micros(" + timestamp + "))";
  }
}
