package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

/** One mirror, in which a mistake was made and much has happened since. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PastTest {
  private static final String ROWS = "SELECT t::text FROM %s t ORDER BY id";

  private Mirror mirror;
  private String before;
  private List<List<String>> rowsBefore;

  @BeforeAll
  void makeMistakes(@TempDir Path folder) {
    mirror =
        new Mirror(
            folder,
            "CREATE TYPE pair AS (n int, words text[])",
            "CREATE TABLE odd (id int PRIMARY KEY, t text, b bytea, a int[], p pair[], n numeric, d date, at timestamptz, f float8, boxes box[])",
            "CREATE TABLE plain (id int PRIMARY KEY, x int); INSERT INTO plain VALUES (1, 1)");
    mirror.must("sync");
    mirror
        .database()
        .execute(
            """
        INSERT INTO odd VALUES
          (1, E'tab\\t, line\\n, \\\\N and \\\\.', '\\x00ff5c', '{{1,2},{3,NULL}}', ARRAY[(1, '{"a b","\\"",NULL}')::pair, NULL], 'NaN', 'infinity', '0044-03-15 12:00 BC', '-0', '{(1,1),(0,0);(2,2),(1,1)}'),
          (2, '', '', '{}', '{}', 1e-30, '5874897-12-31', '2026-03-01 14:30:05.123456+01', 'Infinity', NULL),
          (3, NULL, NULL, '{7}', NULL, 2.5, '2026-03-01', NULL, 0.1, NULL);
        UPDATE plain SET x = 2
        """);
    before = mirror.now();
    rowsBefore = mirror.database().query(ROWS.formatted("odd"));
    mirror
        .database()
        .execute(
            "CREATE TABLE restored (LIKE odd); DROP TABLE odd",
            "ALTER TABLE plain RENAME x TO y; ALTER TABLE plain RENAME TO renamed; UPDATE renamed SET y = 3");
    mirror.must("sync");
  }

  @AfterAll
  void close() {
    mirror.close();
  }

  @Test
  void aDroppedTableGoesBackThroughCopyExactly() throws SQLException, IOException {
    String text =
        mirror.must("query", "--as-of", before, "--format", "copy", "FROM public.odd").out();
    try (Connection source = mirror.database().connect()) {
      source
          .unwrap(PGConnection.class)
          .getCopyAPI()
          .copyIn("COPY restored FROM STDIN", new StringReader(text));
    }

    assertThat(mirror.database().query(ROWS.formatted("restored"))).isEqualTo(rowsBefore);
  }

  @Test
  void aMomentHasTheNamesOfItsTime() {
    assertThat(
            mirror.rows(
                "SELECT a.x, b.x FROM public.plain a, public_live.plain b", "--as-of", before))
        .containsExactly("2,2");
    assertThat(mirror.run("query", "--as-of", before, "FROM public.renamed").err())
        .contains("was named public.plain");
  }

  @ParameterizedTest
  @ValueSource(strings = {"2001-01-01", "2999-01-01"})
  void aMomentThatIsNotCoveredGivesTheRange(String time) {
    Outcome outcome = mirror.run("query", "--as-of", time, "FROM public.renamed");

    assertThat(outcome.exitCode()).isOne();
    assertThat(outcome.err()).containsPattern("covers that table from 2\\S+ to 2\\S+");
  }

  @Test
  void aTagIsMadeListedReadAndDropped() {
    mirror.must("tag", "closing", "--at", before);

    assertThat(
            mirror.rows(
                "SELECT x, (SELECT count(*) FROM public.odd) FROM public.plain",
                "--as-of",
                "closing"))
        .containsExactly("2,3");
    assertThat(mirror.rows("SELECT y FROM public.renamed")).containsExactly("3");
    assertThat(mirror.must("tag", "--list").out()).startsWith("closing").contains("2 tables");
    assertThat(mirror.run("tag", "closing").err()).contains("exists");
    assertThat(mirror.run("purge", "--yes", "public.odd").err()).contains("the tag closing keeps");

    mirror.must("tag", "--drop", "closing");

    assertThat(mirror.must("tag", "--list").out()).isEmpty();
    assertThat(mirror.run("query", "--as-of", "closing", "SELECT 1").err())
        .contains("neither a tag nor a time");
  }
}
