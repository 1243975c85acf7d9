package dev.lockstep.job;

import dev.lockstep.job.sql.Queries;
import dev.lockstep.testkit.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;

/** Random transactions and, if asked for, random migrations on a few tables of every kind. */
final class Workload {
  static final String SCHEMA =
      """
      CREATE TABLE t0 (id int PRIMARY KEY, n int, big text);
      CREATE TABLE t1 (id int, n int, big text);
      CREATE TABLE t2 (id int PRIMARY KEY, n int, big text) PARTITION BY HASH (id);
      CREATE TABLE t2_even PARTITION OF t2 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
      CREATE TABLE t2_odd PARTITION OF t2 FOR VALUES WITH (MODULUS 2, REMAINDER 1)""";

  private static final List<String> CHANGES =
      List.of(
          "INSERT INTO {t} (id, n) VALUES ({k}, {k})",
          "INSERT INTO {t} (id, n, big) VALUES ({k}, 0, toasted({k}))",
          "INSERT INTO {t} (id, n) SELECT g, 1 FROM generate_series({k}, 20) g ON CONFLICT DO NOTHING",
          "UPDATE {t} SET n = n % 1000 + 1 WHERE id % 3 = {k} % 3",
          "UPDATE {t} SET id = {k} WHERE id = {k}",
          "UPDATE {t} SET big = toasted({k}) WHERE id = {k}",
          "DELETE FROM {t} WHERE id % 7 = {k} % 7");

  private static final List<String> MIGRATIONS =
      List.of(
          "TRUNCATE {t}",
          "TRUNCATE t2_odd",
          "ALTER TABLE {t} ADD {c} numeric(6,1) DEFAULT {k}",
          "ALTER TABLE {t} ADD {c} timestamp DEFAULT clock_timestamp()",
          "ALTER TABLE {t} ADD {c} numeric(6,1)",
          "UPDATE {t} SET {c} = 'NaN' WHERE id > {k}",
          "ALTER TABLE {t} DROP {c}",
          "ALTER TABLE {t} RENAME {c} TO {c}",
          "ALTER TABLE {t} ALTER {c} TYPE numeric(20,1)",
          "ALTER TABLE {t} ALTER {c} TYPE numeric",
          "ALTER TABLE {t} ALTER n TYPE bigint USING n + 1",
          "ALTER TABLE {t} ADD PRIMARY KEY (id)",
          "DO $$ BEGIN EXECUTE (SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) FROM pg_constraint WHERE conrelid = '{t}'::regclass AND contype = 'p'); END $$",
          "ALTER TABLE t0 RENAME TO swap; ALTER TABLE t1 RENAME TO t0; ALTER TABLE swap RENAME TO t1",
          "CREATE TABLE swap AS TABLE t0; DROP TABLE t1; ALTER TABLE swap RENAME TO t1",
          "ALTER TABLE t2 DETACH PARTITION t2_odd; DELETE FROM t2_odd WHERE id < {k}; ALTER TABLE t2 ATTACH PARTITION t2_odd FOR VALUES WITH (MODULUS 2, REMAINDER 1)");

  private final TestDatabase source;
  private final Random random;
  private final boolean migrates;

  Workload(TestDatabase source, long seed, boolean migrates) {
    this.source = source;
    this.random = new Random(seed);
    this.migrates = migrates;
  }

  /** A statement that does not fit the tables as they are rolls back to its savepoint. */
  void run(int transactions) {
    try (Connection connection = source.connect()) {
      connection.setAutoCommit(false);
      for (int i = 0; i < transactions; i++) {
        for (int left = 1 + random.nextInt(5); left > 0; left--) {
          attempt(connection, statement());
        }
        if (random.nextInt(8) == 0) {
          connection.rollback();
        } else {
          connection.commit();
        }
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private static void attempt(Connection connection, String sql) throws SQLException {
    Savepoint savepoint = connection.setSavepoint();
    try {
      Queries.execute(connection, sql);
    } catch (SQLException e) {
      // 55000 would mean that the mirror made the application's UPDATE fail.
      if (!Queries.is(e, "22", "23", "42", "40P01")) {
        throw e;
      }
      connection.rollback(savepoint);
    }
  }

  private String statement() {
    List<String> pool = migrates && random.nextInt(4) == 0 ? MIGRATIONS : CHANGES;
    return Pattern.compile("\\{(.)}")
        .matcher(pool.get(random.nextInt(pool.size())).replace("{t}", "t" + random.nextInt(3)))
        .replaceAll(
            hole ->
                hole.group(1).equals("c")
                    ? "c" + random.nextInt(3)
                    : Integer.toString(random.nextInt(20)));
  }
}
