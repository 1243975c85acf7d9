package dev.lockstep.sink.view;

import static java.util.stream.Collectors.joining;

import java.util.List;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Trino's SQL.
 *
 * @param catalog Trino resolves a view's table names only when they spell out their catalog
 */
record TrinoEngine(String catalog) implements IcebergViewEngine {
  @Override
  public String name() {
    return "trino";
  }

  @Override
  public String table(TableIdentifier id) {
    return qualified(catalog, id);
  }

  @Override
  public String snapshots(TableIdentifier id) {
    return table(TableIdentifier.of(id.namespace(), id.name() + "$snapshots"));
  }

  @Override
  public String summary(String key) {
    return "element_at(summary, " + literal(key) + ")";
  }

  @Override
  public String history(TableIdentifier id) {
    return table(TableIdentifier.of(id.namespace(), id.name() + "$history"));
  }

  @Override
  public String createSchema(String name) {
    return "CREATE SCHEMA IF NOT EXISTS " + identifier(name);
  }

  @Override
  public List<String> replaceView(TableIdentifier id, String query) {
    return List.of("CREATE OR REPLACE VIEW " + qualified(null, id) + " AS\n" + query);
  }

  @Override
  public String snapshot(TableIdentifier id, long snapshotId) {
    return table(id) + " FOR VERSION AS OF " + snapshotId;
  }

  @Override
  public String fail(String message) {
    return "fail(" + message + ")";
  }

  @Override
  public String type(Type type) {
    return switch (type.typeId()) {
      case LONG -> "bigint";
      case FLOAT -> "real";
      case TIME -> "time(6)";
      case STRING -> "varchar";
      case BINARY -> "varbinary";
      case TIMESTAMP ->
          ((Types.TimestampType) type).shouldAdjustToUTC()
              ? "timestamp(6) with time zone"
              : "timestamp(6)";
      case LIST -> "array(" + type(type.asListType().elementType()) + ")";
      case STRUCT ->
          type.asStructType().fields().stream()
              .map(field -> identifier(field.name()) + " " + type(field.type()))
              .collect(joining(", ", "row(", ")"));
      default -> type.toString();
    };
  }

  @Override
  public List<String> floatIdentity(String value, Type type) {
    return List.of(value, zeroSigns(value, type));
  }

  /** Trino casts no list or struct to text, so this walks down to the floats. */
  private String zeroSigns(String value, Type type) {
    return switch (type.typeId()) {
      case LIST -> {
        Types.ListType list = type.asListType();
        String element = "e" + list.elementId();
        yield "transform(%s, %s -> %s)"
            .formatted(value, element, zeroSigns(element, list.elementType()));
      }
      case STRUCT ->
          type.asStructType().fields().stream()
              .filter(field -> Identity.holdsFloats(field.type()))
              .map(field -> zeroSigns(value + "." + identifier(field.name()), field.type()))
              .collect(joining(", ", "ROW(", ")"));
      default -> "to_ieee754_64(" + value + ") = X'8000000000000000'";
    };
  }

  /** Trino then loses its estimate of the deletes, and shuffles the whole target to join them. */
  @Override
  public boolean joinsSubqueries() {
    return true;
  }

  @Override
  public String withZone(String timestamp) {
    return "with_timezone(" + timestamp + ", 'UTC')";
  }

  @Override
  public String withoutZone(String timestamp) {
    return "CAST(" + timestamp + " AT TIME ZONE 'UTC' AS timestamp(6))";
  }
}
