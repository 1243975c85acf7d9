package dev.lockstep.cli.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.Main;
import dev.lockstep.cli.Mirror;
import dev.lockstep.cli.Outcome;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/**
 * The command on a real mirror. The module engines compares its merges with Trino's and Spark's.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class QueryCommandTest {
  private Mirror mirror;

  @BeforeAll
  void leaveChangesUnapplied(@TempDir Path parent) throws IOException {
    mirror =
        new Mirror(
            Files.createDirectory(parent.resolve("a=[1]*'")),
            "CREATE TABLE t (file_row_number int PRIMARY KEY, a date, b date)",
            "INSERT INTO t VALUES (1, 'infinity', NULL), (2, NULL, NULL), (3, NULL, NULL)",
            """
            CREATE TABLE sir AS SELECT 1 AS v; CREATE TABLE "sır" AS SELECT 2 AS v;
            CREATE TABLE "Été" AS SELECT 3 AS v;
            CREATE SCHEMA temp; CREATE TABLE temp.u AS SELECT 4 AS v;
            CREATE SCHEMA main; CREATE TABLE main.u AS SELECT 5 AS v;
            CREATE SCHEMA memory; CREATE TABLE memory.u AS SELECT 6 AS v;
            CREATE SCHEMA "PG catalog"; CREATE TABLE "PG catalog".u AS SELECT 7 AS v
            """);
    assertThat(mirror.run("query", "SELECT 1").err()).contains("has not started yet");
    mirror.must("sync");
    mirror
        .database()
        .execute(
            "DELETE FROM t WHERE file_row_number = 2",
            "ALTER TABLE t RENAME a TO x; ALTER TABLE t RENAME b TO a; ALTER TABLE t RENAME x TO b");
    mirror.must("sync");
    mirror.database().execute("UPDATE t SET file_row_number = 4 WHERE file_row_number = 3");
    mirror.must("sync", "--no-apply");
  }

  @AfterAll
  void close() {
    mirror.close();
  }

  @Test
  void aTargetIsReadByFieldIdAndWithoutItsDeletedRows() {
    assertThat(csv("SELECT file_row_number, a, b, _exact.a, _exact.b FROM public.t ORDER BY 1"))
        .containsExactly("1,,9999-12-31,,infinity", "3,,,,");
  }

  @Test
  void aLiveViewShowsWhatIsNotApplied() {
    assertThat(csv("SELECT file_row_number FROM Public_Live.T ORDER BY 1"))
        .containsExactly("1", "4");
  }

  @Test
  void aChangeFeedShowsAppliedChangesToo() {
    assertThat(
            csv(
                "SELECT _op, _update, file_row_number FROM public_changes.t WHERE _op <> 'C'"
                    + " ORDER BY _seq"))
        .containsExactly("D,false,2", "D,true,3", "I,true,4");
  }

  @Test
  void theMirrorsOwnTablesCanBeRead() {
    String history = "lockstep_" + mirror.database().name() + ".ddl_history";

    assertThat(String.join("\n", csv("SELECT * FROM " + history))).containsIgnoringCase("rename");
  }

  @Test
  void namesThatDifferInMoreThanCaseAreDifferentTables() {
    for (String schema : List.of("public", "public_live")) {
      assertThat(csv("SELECT * FROM %1$s.SIR, %1$s.sır, %1$s.ÉTÉ".formatted(schema)))
          .containsExactly("1,2,3");
    }
    assertThat(mirror.run("query", "FROM public_live.ſir").err()).contains("has no table or view");
  }

  @Test
  void schemasWithNamesThatDuckDbUsesItselfCanBeRead() {
    assertThat(
            csv(
                "SELECT temp.u.v, m.v, (SELECT v FROM memory.u), (FROM pg_catalog.u), 'temp.u', 1.50"
                    + " FROM Temp.u, main.u m"))
        .containsExactly("4,5,6,7,temp.u,1.50");
    assertThat(csv("DESCRIBE temp.u")).singleElement().asString().startsWith("v,INTEGER");
    assertThat(csv("SELECT count(*) > 0 FROM pg_catalog.pg_type")).containsExactly("true");
  }

  @Test
  void theTablesAndTheirColumnsAreListed() {
    assertThat(csv("show tables;")).contains("public,t", "public_live,t", "public_changes,t");
    assertThat(
            csv(
                "SELECT column_name FROM information_schema.columns WHERE table_schema = 'public_live' AND table_name = 't'"))
        .containsExactly("file_row_number", "b", "a", "_exact");
  }

  @Test
  void aPlanIsPrintedLineByLine() {
    assertThat(mirror.must("query", "-- why?\nEXPLAIN SELECT a FROM public_live.t").out().lines())
        .anyMatch(line -> line.contains("READ_PARQUET"))
        .hasSizeGreaterThan(10);
  }

  @Test
  void aStatementComesFromAFileInAnyUnicodeEncoding(@TempDir Path folder) throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("report.sql"),
            "-- été\r\nSELECT v FROM public.été;\r\n",
            StandardCharsets.UTF_16);

    assertThat(mirror.must("query", "--format", "csv", "-f", file).out()).isEqualTo("v\n3\n");
  }

  @Test
  void mirrorsThatShareTheCatalogCanBeJoined(@TempDir Path folder) {
    try (Mirror shard = new Mirror(folder, "CREATE TABLE sir AS SELECT 40 AS v")) {
      String lake =
          "lake: {prefix: two_, path: '"
              + mirror.file().resolveSibling("lake").toString().replace("'", "''")
              + "'}";
      shard.configure(shard.database().url(), lake).must("sync");
      shard.database().execute("UPDATE sir SET v = 41");
      shard.must("sync", "--no-apply");

      assertThat(
              csv("SELECT sum(v) FROM (FROM public_live.sir UNION ALL FROM two_public_live.sir)"))
          .containsExactly("42");
    }
  }

  @Test
  void aWrongQueryExitsAsWrongUsage() {
    Outcome outcome = mirror.run("query", "SELECT nope FROM public_live.t");

    assertThat(outcome.exitCode()).isEqualTo(2);
    assertThat(outcome.out()).isEmpty();
    assertThat(outcome.err()).startsWith("error: Binder Error").contains("nope");
  }

  @Test
  void aQueryMayBeAFileAsAnEditorSavesIt() {
    assertThat(csv("-- revenue = 1\r\nSELECT 1;\r\n")).containsExactly("1");
    assertThat(csv("\uFEFF-- revenue\r\nSELECT 2")).containsExactly("2");
  }

  @Test
  void aResultThatCannotBeWrittenFails() {
    PrintWriter closed = new PrintWriter(new StringWriter());
    closed.close();
    StringWriter err = new StringWriter();

    int exitCode =
        Main.execute(
            closed, new PrintWriter(err), "query", "-c", mirror.file().toString(), "SELECT 1");

    assertThat(exitCode).isEqualTo(1);
    assertThat(err.toString()).contains("could not be written");
  }

  private List<String> csv(String sql) {
    return mirror.must("query", "--format", "csv", sql).out().lines().skip(1).toList();
  }

  @Test
  void aCommentMayFollowShowTables() {
    assertThat(mirror.rows("SHOW TABLES; -- what is there")).contains("public_live,t");
  }
}
