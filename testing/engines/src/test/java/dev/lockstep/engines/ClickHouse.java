package dev.lockstep.engines;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.core.json.Json;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.testkit.TestEngine;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * ClickHouse in a new process for each query, with the tables of a lake and the views made so far.
 */
final class ClickHouse extends Reader {
  private static final Path SCRIPT =
      Path.of("src/test/resources/dev/lockstep/engines/clickhouse-session.js").toAbsolutePath();

  private final List<String> views = new ArrayList<>();
  private Path catalog;
  private Path warehouse;

  @Override
  void attach(Path folder, LakeSettings lake) {
    catalog = folder;
    warehouse =
        lake.path() != null ? lake.path() : LocalFileIO.path(lake.catalog().get("warehouse"));
    views.clear();
  }

  @Override
  List<List<String>> query(String sql) {
    if (sql.startsWith("CREATE")) {
      views.add(sql);
      return List.of();
    }
    try {
      // ClickHouse reads local files only below the folder that it runs in.
      ProcessBuilder builder =
          new ProcessBuilder(
                  ScriptedReader.PARTS.resolve("node/bin/node").toString(), SCRIPT.toString())
              .directory(warehouse.toFile())
              .redirectErrorStream(true);
      builder
          .environment()
          .put("NODE_PATH", ScriptedReader.PARTS.resolve("chdb/node_modules").toString());
      Process process = builder.start();
      try (OutputStream in = process.getOutputStream()) {
        in.write(
            Json.write(Stream.of(tables(), views, List.of(sql)).flatMap(List::stream).toList())
                .getBytes(UTF_8));
      }
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      if (process.waitFor() != 0) {
        throw new TestEngine.QueryFailedException(output);
      }
      return output
          .lines()
          .map(line -> List.of(line.replace("\\N", "NULL").split("\t", -1)))
          .toList();
    } catch (IOException | InterruptedException | SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /** It has no client for a JDBC catalog, so each table is given its metadata file. */
  private List<String> tables() throws SQLException {
    List<String> statements = new ArrayList<>(List.of("CREATE DATABASE lockstep"));
    try (Connection connection =
            DriverManager.getConnection("jdbc:sqlite:" + catalog.resolve("catalog.db"));
        Statement statement = connection.createStatement();
        ResultSet row =
            statement.executeQuery(
                "SELECT table_namespace || '.' || table_name, metadata_location FROM iceberg_tables WHERE iceberg_type = 'TABLE'"
                    + " AND (table_namespace = 'public' OR table_name = 'watermarks' OR table_name LIKE 'changelog%')")) {
      while (row.next()) {
        Path file = LocalFileIO.path(row.getString(2));
        statements.add(
            "CREATE TABLE lockstep.\"%s\" ENGINE = IcebergLocal('%s') SETTINGS iceberg_metadata_file_path = 'metadata/%s'"
                .formatted(row.getString(1), file.getParent().getParent(), file.getFileName()));
      }
    }
    return statements;
  }

  @Override
  public String toString() {
    return "clickhouse";
  }
}
