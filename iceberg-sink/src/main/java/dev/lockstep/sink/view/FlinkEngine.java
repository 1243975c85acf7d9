package dev.lockstep.sink.view;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.UUID;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Flink's SQL, in batch mode. */
record FlinkEngine(String catalog) implements Engine {
  private static final String OWN_CATALOG = "default_catalog";

  @Override
  public String name() {
    return "flink";
  }

  @Override
  public String identifier(String name) {
    return '`' + name.replace("`", "``") + '`';
  }

  @Override
  public String table(TableIdentifier id) {
    return qualified(catalog, id);
  }

  /** Flink has no function that fails, but a failed cast quotes its text. */
  @Override
  public String orFail(String number, String message) {
    return "CAST(coalesce(CAST(" + number + " AS string), " + message + ") AS bigint)";
  }

  @Override
  public String snapshots(TableIdentifier id) {
    return table(TableIdentifier.of(id.namespace(), id.name() + "$snapshots"));
  }

  @Override
  public String history(TableIdentifier id) {
    return table(TableIdentifier.of(id.namespace(), id.name() + "$history"));
  }

  @Override
  public String createSchema(String name) {
    return "CREATE DATABASE IF NOT EXISTS " + OWN_CATALOG + "." + identifier(name);
  }

  @Override
  public List<String> replaceView(TableIdentifier id, String query) {
    String view = qualified(OWN_CATALOG, id);
    return List.of("DROP VIEW IF EXISTS " + view, "CREATE VIEW " + view + " AS\n" + query);
  }

  @Override
  public String type(Type type) {
    return switch (type.typeId()) {
      case LONG -> "bigint";
      case BINARY -> "bytes";
      case UUID -> "binary(16)";
      case TIMESTAMP ->
          ((Types.TimestampType) type).shouldAdjustToUTC() ? "timestamp_ltz(6)" : "timestamp(6)";
      case LIST -> "array<" + type(type.asListType().elementType()) + ">";
      case STRUCT ->
          type.asStructType().fields().stream()
              .map(field -> identifier(field.name()) + " " + type(field.type()))
              .collect(joining(", ", "row<", ">"));
      default -> type.toString();
    };
  }

  @Override
  public List<String> floatIdentity(String value, Type type) {
    return List.of(cast(value, Types.StringType.get()));
  }
}
