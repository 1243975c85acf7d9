package dev.lockstep.ddl;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.json.Json;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Reads a source's catalog, with nothing installed. Each answer comes from one query, and so from
 * one snapshot: the caller's, inside a REPEATABLE READ transaction.
 */
public final class SourceCatalog {
  private final Connection connection;

  public SourceCatalog(Connection connection) {
    this.connection = connection;
  }

  /** Every table outside the system's schemas and Lockstep's, roots before partitions. */
  public List<TableDescription> describeAll() throws SQLException {
    return describe("true");
  }

  /** The root of a relation and then all its partitions, or nothing if it is gone. */
  public List<TableDescription> describeFamily(long oid) throws SQLException {
    return describe(Sql.load("family", Map.of("relation", Long.toString(oid))));
  }

  public Map<Long, Identity> identities() throws SQLException {
    return identities("true");
  }

  public Optional<Identity> identity(long leaf) throws SQLException {
    return Optional.ofNullable(identities("c.oid = " + leaf + "::oid").get(leaf));
  }

  private List<TableDescription> describe(String chosen) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet result = query(statement, Descriptions.query(chosen))) {
      result.next();
      return Descriptions.read(Json.read(result.getString(1), JsonNode.class));
    }
  }

  private Map<Long, Identity> identities(String chosen) throws SQLException {
    String sql =
        Sql.load(
            "identities", Map.of("chosen", chosen, "usable", Sql.load("usable-index", Map.of())));
    Map<Long, Identity> identities = new HashMap<>();
    try (Statement statement = connection.createStatement();
        ResultSet result = query(statement, sql)) {
      while (result.next()) {
        identities.put(
            result.getLong(1),
            new Identity(
                result.getString(2).charAt(0),
                List.of((Integer[]) result.getArray(3).getArray()),
                List.of((String[]) result.getArray(4).getArray()),
                result.getBoolean(5),
                result.getBoolean(6),
                result.getBoolean(7)));
      }
    }
    return identities;
  }

  /** The planner overrates these queries, and would compile them for longer than they run. */
  private static ResultSet query(Statement statement, String sql) throws SQLException {
    statement.execute("SELECT set_config('jit', 'off', true);\n" + sql);
    statement.getMoreResults();
    return statement.getResultSet();
  }
}
