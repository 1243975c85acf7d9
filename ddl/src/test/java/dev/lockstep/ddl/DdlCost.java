package dev.lockstep.ddl;

import dev.lockstep.testkit.TestDatabase;
import dev.lockstep.testkit.TestPostgres;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * Prints the WAL and the time that DDL costs with and without the triggers. Its name keeps it out
 * of the build; run it with {@code -Dtest=DdlCost}.
 */
class DdlCost {
  private static final int RUNS = 41;

  private record Cost(long bytes, double millis) {}

  @Test
  void measure() throws SQLException {
    Map<String, String> tables = new LinkedHashMap<>();
    tables.put("3 columns", createTable("t", 3));
    tables.put("10 columns", createTable("t", 10));
    tables.put("400 columns", createTable("t", 400));
    tables.put("temporary", createTable("pg_temp.t", 3));
    System.out.println("| Table | WAL without | WAL with | Time without | Time with |");
    for (Map.Entry<String, String> table : tables.entrySet()) {
      Cost plain = addColumn(table.getValue(), false);
      Cost watched = addColumn(table.getValue(), true);
      System.out.printf(
          "| %s | %d B | %d B | %.1f ms | %.1f ms |%n",
          table.getKey(), plain.bytes(), watched.bytes(), plain.millis(), watched.millis());
    }
  }

  static String createTable(String name, int columns) {
    return IntStream.range(1, columns)
        .mapToObj(i -> ", column_" + i + (i % 2 == 0 ? " int" : " text"))
        .collect(Collectors.joining("", "CREATE TABLE " + name + " (id int PRIMARY KEY", ")"));
  }

  /** The medians for adding a column, in one session. */
  private static Cost addColumn(String create, boolean triggers) throws SQLException {
    long[] bytes = new long[RUNS];
    long[] nanos = new long[RUNS];
    try (TestDatabase database = TestPostgres.shared().newDatabase();
        Connection connection = database.connect();
        Statement statement = connection.createStatement()) {
      if (triggers) {
        new SourceObjects(connection, "shop").install(WatchedDatabase.OPTIONS);
      }
      statement.execute(create);
      for (int run = 0; run < RUNS; run++) {
        long position = position(statement);
        long start = System.nanoTime();
        statement.execute("ALTER TABLE t ADD extra int");
        nanos[run] = System.nanoTime() - start;
        bytes[run] = position(statement) - position;
        statement.execute("ALTER TABLE t DROP extra");
      }
    }
    Arrays.sort(bytes);
    Arrays.sort(nanos);
    return new Cost(bytes[RUNS / 2], nanos[RUNS / 2] / 1e6);
  }

  private static long position(Statement statement) throws SQLException {
    try (ResultSet result = statement.executeQuery("SELECT pg_current_wal_insert_lsn() - '0/0'")) {
      result.next();
      return result.getLong(1);
    }
  }
}
