package dev.lockstep.engines;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.job.Goal;
import dev.lockstep.testkit.TestEngine;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * After each single commit to the catalog, a query gives a state that the source had, or refuses.
 */
class FrozenLakeTest {
  private static final String QUERY =
      "SELECT 'a', id, x, y FROM %1$s.a UNION ALL SELECT 'b', id, x, y FROM %1$s.b";
  private static final String TABLES =
      """
      CREATE TABLE a (id int PRIMARY KEY, x int, y int); INSERT INTO a VALUES (1, 10, 11), (2, 20, 21);
      CREATE TABLE b (LIKE a); INSERT INTO b VALUES (1, 40, 41), (1, 40, 41)
      """;

  /** No reader loads these, or a change feed. */
  private static final String READ =
      "table_name NOT IN ('batches', 'documents', 'ddl_history') AND table_namespace <> 'public_changes'";

  @TempDir private Path folder;

  @Test
  void throughABatchAnApplyAndAMigration() throws IOException, SQLException {
    try (FilmedMirror film = new FilmedMirror(folder, QUERY, TABLES)) {
      film.commit("UPDATE a SET x = x - 1; UPDATE b SET x = x + 2").sync(Goal.CAPTURE).sync();
      film.commit(
              """
              DELETE FROM a WHERE id = 2;
              ALTER TABLE a RENAME x TO z; ALTER TABLE a RENAME y TO x; ALTER TABLE a RENAME z TO y;
              ALTER TABLE a RENAME TO z; ALTER TABLE b RENAME TO a; ALTER TABLE z RENAME TO b;
              TRUNCATE a; INSERT INTO a VALUES (3, 50, 51); INSERT INTO b VALUES (4, 60, 61)
              """)
          .sync(Goal.CAPTURE);
      film.commit("ALTER TABLE b ALTER x TYPE bigint USING x * 100; UPDATE a SET y = 7")
          .sync(Goal.CAPTURE);

      assertThat(film.replay(catalogViews(film), READ).values())
          .allSatisfy(
              seen -> {
                assertThat(seen.states()).contains(0, 1, 2, 3);
                assertThat(seen.refusals()).as("while the tables trade names").isNotEmpty();
              });
    }
  }

  @Test
  void routineMigrationsRefuseNothing() throws IOException, SQLException {
    String tables =
        """
        CREATE TABLE a (id int PRIMARY KEY, x int, y int, gone numeric); INSERT INTO a VALUES (1, 10, 11, 'NaN');
        CREATE TABLE b (id int, x int, y int) PARTITION BY LIST (id);
        CREATE TABLE b1 PARTITION OF b FOR VALUES IN (1); INSERT INTO b VALUES (1, 40, 41)
        """;
    try (FilmedMirror film = new FilmedMirror(folder, QUERY, tables)) {
      film.commit(
              """
              ALTER TABLE a ADD added date DEFAULT 'infinity', DROP gone, ALTER y TYPE bigint;
              ALTER TABLE a RENAME x TO z; ALTER TABLE a RENAME y TO x; ALTER TABLE a RENAME z TO y;
              ALTER TABLE a ALTER y TYPE numeric(12);
              CREATE TABLE b2 PARTITION OF b FOR VALUES IN (2); INSERT INTO b VALUES (2, 50, 51)
              """)
          .sync(Goal.CAPTURE);
      film.commit("DROP TABLE b1; TRUNCATE a; INSERT INTO a VALUES (3, 60, 61)").sync(Goal.CAPTURE);

      assertThat(film.replay(catalogViews(film), READ).values())
          .allSatisfy(
              seen -> {
                assertThat(seen.states()).contains(0, 1, 2);
                assertThat(seen.refusals()).isEmpty();
              });
    }
  }

  @Test
  void printedViewsLastThroughAppliesAndSayWhenTheyAreOutOfDate() throws Exception {
    String tables =
        TABLES
            + "; ALTER TABLE a ADD at timestamptz, ADD n numeric DEFAULT 'NaN'; ALTER TABLE b ADD n numeric DEFAULT 'NaN'";
    try (FilmedMirror film = new FilmedMirror(folder, QUERY, tables);
        TestEngine flink = TestEngine.flink(TestEngine.QUICK_START)) {
      List<AppliedTable> first = film.mirror.lake().latestRound().tables();
      film.commit("UPDATE a SET x = x - 1; DELETE FROM b; INSERT INTO b VALUES (1, 42, 41)").sync();
      film.commit("TRUNCATE a; INSERT INTO a VALUES (3, 50, 51); INSERT INTO b VALUES (4, 60, 61)")
          .sync(Goal.CAPTURE);
      List<Reader> readers =
          new ArrayList<>(Reader.all(film.frozen, film.settings()).subList(0, 2));
      readers.addAll(List.of(new Reader.Separate(flink), new ClickHouse()));
      readers.subList(2, 4).forEach(reader -> reader.attach(film.frozen, film.settings()));
      Map<Reader, String> schemas = new HashMap<>();
      readers.parallelStream().forEach(reader -> reader.createViews(film.mirror.lake(), first));
      readers.forEach(reader -> schemas.put(reader, reader.ownCatalog() + "public_live"));

      String watched = "iceberg_type = 'TABLE' AND table_name <> 'rounds' AND " + READ;
      assertThat(film.replay(schemas, watched).values())
          .allSatisfy(seen -> assertThat(seen.states()).contains(0, 1, 2));

      film.mirror
          .execute(
              "ALTER TABLE a RENAME x TO z; ALTER TABLE a RENAME y TO x; ALTER TABLE a RENAME z TO y")
          .sync();
      film.freezeAtTheEnd();
      for (Reader reader : readers) {
        assertThat(
                reader.sorted(
                    "SELECT id FROM " + schemas.get(reader) + ".b t WHERE t._exact.n = 'NaN'"))
            .as("%s", reader)
            .hasSize(2);
        assertThatThrownBy(() -> reader.query("SELECT x FROM " + schemas.get(reader) + ".a"))
            .as("%s", reader)
            .hasMessageContaining("public_live.a cannot answer: it is out of date")
            .hasMessageNotContaining("a cannot answer now");
      }
    }
  }

  private static Map<Reader, String> catalogViews(FilmedMirror film) {
    return Reader.all(film.frozen, film.settings()).stream()
        .collect(toMap(reader -> reader, reader -> "public_live"));
  }
}
