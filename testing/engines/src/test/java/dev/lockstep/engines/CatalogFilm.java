package dev.lockstep.engines;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** Records each commit to an SQLite catalog, and replays them one by one into a copy of it. */
final class CatalogFilm implements AutoCloseable {
  private static final String FRAME =
      """
      CREATE TRIGGER film_%1$s AFTER %1$s ON iceberg_tables BEGIN
        INSERT INTO film
        SELECT (SELECT coalesce(max(frame), 0) + 1 FROM film), * FROM iceberg_tables;
      END
      """;

  private final Connection connection;

  /** Copies the catalog as it is now, and starts to record. */
  CatalogFilm(Path lake, Path copy) throws SQLException, IOException {
    Files.copy(lake.resolve("catalog.db"), copy.resolve("catalog.db"));
    connection = DriverManager.getConnection("jdbc:sqlite:" + lake.resolve("catalog.db"));
    execute("CREATE TABLE film AS SELECT 0 AS frame, * FROM iceberg_tables");
    for (String event : List.of("insert", "update", "delete")) {
      execute(FRAME.formatted(event));
    }
    execute("ATTACH '" + copy.resolve("catalog.db") + "' AS frozen");
  }

  /** The first frame, and each in which a row that meets a condition has changed. */
  List<Integer> frames(String condition) throws SQLException {
    List<Integer> frames = new ArrayList<>();
    try (Statement statement = connection.createStatement();
        ResultSet row =
            statement.executeQuery(
                "SELECT min(frame) FROM (SELECT frame, group_concat(table_name || metadata_location ORDER BY metadata_location) AS state"
                    + " FROM film WHERE "
                    + condition
                    + " GROUP BY frame) GROUP BY state ORDER BY 1")) {
      while (row.next()) {
        frames.add(row.getInt(1));
      }
    }
    return frames;
  }

  /** Makes the copy what the catalog was after this many commits. */
  void freezeAfter(int commits) throws SQLException {
    execute("DELETE FROM frozen.iceberg_tables");
    execute(
        "INSERT INTO frozen.iceberg_tables SELECT catalog_name, table_namespace, table_name,"
            + " metadata_location, previous_metadata_location, iceberg_type"
            + " FROM film WHERE frame = "
            + commits);
  }

  private void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
