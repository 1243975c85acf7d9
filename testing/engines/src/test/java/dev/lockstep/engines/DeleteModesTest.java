package dev.lockstep.engines;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.selection.DeleteMode;
import dev.lockstep.job.Goal;
import dev.lockstep.job.TestMirror;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each engine reads each kind of deletes, and a default that format 3 keeps in the schema. */
class DeleteModesTest {
  private static final List<String> QUERIES =
      List.of(
          "SELECT id, v, n, s, d, CAST(day AS varchar(10)) FROM %s.t",
          "SELECT id FROM %s.t WHERE n = 7 AND s = 'it is' AND d = 1.5 AND day = DATE '2020-02-29'"
              + " AND yes AND r > 0 AND moment < TIMESTAMP '2001-01-01 00:00:00'",
          "SELECT count(n), min(n), max(n) FROM %s.t",
          "SELECT count(*) FROM %s.t WHERE n IS NULL",
          "SELECT count(*) FROM %s.t");

  @ParameterizedTest
  @EnumSource
  void targetsAndLiveViewsEqualTheSource(DeleteMode mode, @TempDir Path folder) {
    try (TestMirror mirror = new TestMirror(folder).set("lake", "{deletes: " + mode + "}")) {
      // With this key and so many rows, its first file holds a key index.
      mirror.execute(
          "CREATE TABLE t (id int, v int, u uuid DEFAULT gen_random_uuid(), PRIMARY KEY (id, u))",
          "INSERT INTO t SELECT generate_series(1, 3000)");
      mirror
          .sync()
          .execute(
              "DELETE FROM t WHERE id < 4",
              """
          ALTER TABLE t ADD n int DEFAULT 7, ADD s text DEFAULT 'it is', ADD d numeric(6,2) DEFAULT 1.5,
            ADD day date DEFAULT '2020-02-29', ADD yes bool DEFAULT true, ADD r real DEFAULT 0.1,
            ADD moment timestamp DEFAULT '2000-01-01 12:00:00.5'
          """,
              "UPDATE t SET n = 8 WHERE id = 10");
      mirror.assertMirrored();
      List<Reader> readers = Reader.all(mirror.lake().settings());
      assertEqualToSource(mirror, readers, "public");

      mirror.execute("DELETE FROM t WHERE id = 20; UPDATE t SET v = 1 WHERE id = 21");
      mirror.sync(Goal.CAPTURE);
      assertEqualToSource(mirror, readers, "public_live");
    }
  }

  private static void assertEqualToSource(TestMirror mirror, List<Reader> readers, String schema) {
    for (String query : QUERIES) {
      List<String> expected = Reader.of(mirror.source()).sorted(query.formatted("public"));
      for (Reader reader : readers) {
        assertThat(reader.sorted(query.formatted(schema)))
            .as("%s: %s", reader, query.formatted(schema))
            .isEqualTo(expected);
      }
    }
  }
}
