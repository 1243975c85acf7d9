package dev.lockstep.cli.query;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.core.json.Json;
import dev.lockstep.sink.view.FeedDialect;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Properties;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** An in-memory DuckDB, and its SQL. */
final class DuckDb implements FeedDialect, AutoCloseable {
  private final Connection connection;
  private volatile @Nullable Statement running;

  DuckDb(Path spillFolder) throws SQLException {
    Properties settings = new Properties();
    settings.setProperty("autoinstall_known_extensions", "false");
    settings.setProperty("autoload_known_extensions", "false");
    settings.setProperty("temp_directory", spillFolder.toString());
    connection = DriverManager.getConnection("jdbc:duckdb:", settings);
    execute("SET TimeZone = 'UTC'; SET parquet_metadata_cache = true");
  }

  void execute(String sql) throws SQLException {
    try (Statement statement = newStatement()) {
      statement.execute(sql);
    }
  }

  <T> T query(String sql, LakeQuery.Reader<T> reader) throws SQLException {
    try (Statement statement = newStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      return reader.read(rows);
    }
  }

  private Statement newStatement() throws SQLException {
    Statement statement = connection.createStatement();
    running = statement;
    return statement;
  }

  void cancel() {
    Statement statement = running;
    try {
      if (statement != null) {
        statement.cancel();
      }
    } catch (SQLException ended) {
      // Nothing is left to cancel.
    }
  }

  /** DuckDB's JSON may have NaN and Infinity in it. */
  static JsonNode parse(String json) {
    try {
      return Json.mapper().reader().with(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS).readTree(json);
    } catch (JsonProcessingException e) {
      throw new IllegalStateException("cannot read DuckDB's plan", e);
    }
  }

  String list(List<String> texts) {
    return texts.stream().map(this::literal).collect(joining(", ", "[", "]"));
  }

  @Override
  public String type(Type type) {
    return switch (type.typeId()) {
      case LONG -> "bigint";
      case BINARY, FIXED -> "blob";
      case LIST -> type(type.asListType().elementType()) + "[]";
      case MAP ->
          "map(%s, %s)"
              .formatted(type(type.asMapType().keyType()), type(type.asMapType().valueType()));
      case STRUCT ->
          type.asStructType().fields().stream()
              .map(field -> identifier(field.name()) + " " + type(field.type()))
              .collect(joining(", ", "struct(", ")"));
      default -> type.toString();
    };
  }

  /** The text alone: DuckDB rebuilds a column from its sort key, in which zero has no sign. */
  @Override
  public List<String> floatIdentity(String value, Type type) {
    return List.of(cast(value, Types.StringType.get()));
  }

  @Override
  public String withZone(String timestamp) {
    return cast(timestamp, Types.TimestampType.withZone());
  }

  @Override
  public String withoutZone(String timestamp) {
    return cast(timestamp, Types.TimestampType.withoutZone());
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
