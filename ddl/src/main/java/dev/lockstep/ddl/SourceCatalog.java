package dev.lockstep.ddl;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.core.json.Json;
import dev.lockstep.core.source.Listing;
import dev.lockstep.core.source.TableDescription;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Reads a source's catalog, with nothing installed. Each answer comes from one query, and so from
 * one snapshot: the caller's, inside a REPEATABLE READ transaction.
 */
public final class SourceCatalog {
  /** The planner overrates these queries, and would compile them for longer than they run. */
  private static final String NO_JIT = "SELECT set_config('jit', 'off', true);\n";

  /** A default must print as it does in the triggers, and the session must be left as it was. */
  private static final String DESCRIBE =
      """
      SELECT set_config('lockstep.lc_monetary', current_setting('lc_monetary'), true),
        set_config('lc_monetary', 'C', true), set_config('jit', 'off', true);
      SELECT getdatabaseencoding(), convert_to((
      %s)::text, getdatabaseencoding());
      SELECT set_config('lc_monetary', current_setting('lockstep.lc_monetary'), true)""";

  /** Every batch that defines a table has its comments, so their length is bounded. */
  private static final String COMMENTS =
      """
      SELECT objoid::int8, objsubid, getdatabaseencoding(), convert_to(left(description, 4000), getdatabaseencoding())
      FROM pg_description WHERE classoid = 'pg_class'::regclass AND objoid = ANY (?::oid[])""";

  private static final String LISTING = NO_JIT + Sql.load("listing", Fragments.ALL);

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

  /** The comments of some tables by OID, each by attribute number with the table's own under 0. */
  public Map<Long, Map<Integer, String>> comments(Collection<Long> tables) throws SQLException {
    Map<Long, Map<Integer, String>> comments = new HashMap<>();
    try (PreparedStatement statement = connection.prepareStatement(COMMENTS)) {
      statement.setArray(1, connection.createArrayOf("int8", tables.toArray()));
      try (ResultSet row = statement.executeQuery()) {
        while (row.next()) {
          String text =
              new SourceEncoding(row.getString(3), () -> connection).lenient(row.getBytes(4));
          comments.computeIfAbsent(row.getLong(1), oid -> new TreeMap<>()).put(row.getInt(2), text);
        }
      }
    }
    return comments;
  }

  public Map<Long, Identity> identities() throws SQLException {
    return identities("true");
  }

  public Optional<Identity> identity(long leaf) throws SQLException {
    return Optional.ofNullable(identities("c.oid = " + leaf + "::oid").get(leaf));
  }

  /** How a mirror's publication lists some leaves. */
  public Listing listing(String mirror, Collection<Long> leaves) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(LISTING)) {
      statement.setString(1, SourceObjects.publication(mirror));
      statement.setArray(2, connection.createArrayOf("int8", leaves.toArray()));
      statement.execute();
      try (ResultSet result = secondResult(statement)) {
        result.next();
        return Json.read(result.getString(1), Listing.class);
      }
    }
  }

  private List<TableDescription> describe(String chosen) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(DESCRIBE.formatted(Descriptions.query(chosen)));
      try (ResultSet result = secondResult(statement)) {
        result.next();
        SourceEncoding encoding = new SourceEncoding(result.getString(1), () -> connection);
        return Descriptions.read(Json.read(encoding.lenient(result.getBytes(2)), JsonNode.class));
      }
    }
  }

  private Map<Long, Identity> identities(String chosen) throws SQLException {
    Map<Long, Identity> identities = new HashMap<>();
    try (Statement statement = connection.createStatement()) {
      statement.execute(NO_JIT + Sql.load("identities", Fragments.with(Map.of("chosen", chosen))));
      try (ResultSet result = secondResult(statement)) {
        while (result.next()) {
          identities.put(
              result.getLong(1),
              new Identity(
                  result.getString(2).charAt(0),
                  List.of((Integer[]) result.getArray(3).getArray()),
                  result.getBoolean(4),
                  result.getBoolean(5),
                  result.getBoolean(6)));
        }
      }
    }
    return identities;
  }

  private static ResultSet secondResult(Statement statement) throws SQLException {
    statement.getMoreResults();
    return statement.getResultSet();
  }
}
