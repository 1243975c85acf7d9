package dev.lockstep.branch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.branch.report.Merge;
import dev.lockstep.branch.report.Status;
import dev.lockstep.branch.report.Strategy;
import java.nio.file.Path;
import java.sql.SQLException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A mirror that masks or filters does not have the rows that a merge would write. */
@Tag("faults")
class TreatedRowsTest {
  @Test
  void areNotMergedBack(@TempDir Path folder) throws SQLException {
    String schema =
        """
        CREATE TABLE masked (id int PRIMARY KEY, v text); INSERT INTO masked VALUES (1, 'old');
        CREATE TABLE filtered (LIKE masked INCLUDING ALL, more int); ALTER TABLE filtered RENAME v TO w;
        INSERT INTO filtered VALUES (1, 'old')
        """;
    String rules =
        "tables: {public.masked: {mask-columns: {v: redact}}, public.filtered: {where: \"w = 'old'\"}}";
    try (TestBranches both = new TestBranches(folder, schema, rules)) {
      both.dev.execute("UPDATE masked SET v = 'new'; UPDATE filtered SET w = 'new'");

      Merge merge = both.up(Strategy.FAIL);

      assertThat(merge.status()).isEqualTo(Status.FAILED);
      assertThat(merge.conflicts().toString())
          .contains("masks some of its columns", "only some of its rows");
      assertThat(both.main.queryColumn("SELECT v FROM masked UNION ALL SELECT w FROM filtered"))
          .containsExactly("old", "old");
    }
  }
}
