package dev.lockstep.engines;

import static dev.lockstep.engines.ScriptedReader.CLICKHOUSE;
import static dev.lockstep.engines.ScriptedReader.POLARS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.selection.DeleteMode;
import dev.lockstep.job.TestMirror;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What ClickHouse and Polars make of each kind of deletes. */
class ScriptedReadersTest {
  private static final List<String> QUERIES =
      List.of(
          "SELECT id, v, n FROM t ORDER BY id",
          "SELECT id FROM t WHERE id < 6 AND n = 7 ORDER BY id",
          "SELECT count(*) FROM t");

  @ParameterizedTest
  @EnumSource
  void targetEqualsTheSourceExceptForVectorsInClickHouse(DeleteMode mode, @TempDir Path folder)
      throws Exception {
    try (TestMirror mirror = new TestMirror(folder).set("lake", "{deletes: " + mode + "}")) {
      // With this key and so many rows, its first file holds a key index.
      mirror.execute(
          "CREATE TABLE t (id int, v int, u uuid DEFAULT gen_random_uuid(), PRIMARY KEY (id, u))",
          "INSERT INTO t SELECT generate_series(1, 3000)");
      mirror.start().settle().execute("ALTER TABLE t ADD n int DEFAULT 7").settle();
      if (mode == DeleteMode.VECTOR) {
        // ClickHouse ignores a default that format 3 keeps in the schema. The manual warns of this.
        assertThat(
                CLICKHOUSE.answers(mirror.target("public.t"), List.of("SELECT DISTINCT n FROM t")))
            .containsExactly("NULL");
      }

      // The second apply replaces the deletes of the first.
      mirror.execute("DELETE FROM t WHERE id = 2; UPDATE t SET v = 1 WHERE id = 3").settle();
      mirror.execute("DELETE FROM t WHERE id = 5").settle().stop();
      Table target = mirror.target("public.t");
      Reader source = Reader.of(mirror.source());
      List<String> expected =
          QUERIES.stream().map(query -> String.join("|", source.lines(query))).toList();

      assertThat(target.currentSnapshot().summary())
          .containsEntry("total-delete-files", mode == DeleteMode.REWRITE ? "0" : "1");
      assertThat(POLARS.answers(target, QUERIES)).isEqualTo(expected);
      List<String> clickHouse = CLICKHOUSE.answers(target, QUERIES);
      if (mode == DeleteMode.VECTOR) {
        assertThat(clickHouse.subList(0, 2))
            .allMatch(answer -> answer.contains("deletes are supported only for parquet"));
        assertThat(clickHouse.get(2)).as("a count from the metadata").isEqualTo(expected.get(2));
      } else {
        assertThat(clickHouse).isEqualTo(expected);
      }
    }
  }
}
