package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** One moment, after which columns and tables were dropped and the rules changed. */
@Tag("faults")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PastUnderRulesTest {
  private static final String MASK = "public.masked: {mask-columns: {v: redact}}";

  private Mirror mirror;
  private String moment;

  @BeforeAll
  void changeEverything(@TempDir Path folder) {
    mirror = new Mirror(folder);
    for (String table : List.of("defaulted", "masked", "purged", "gone", "retyped")) {
      mirror
          .database()
          .execute("CREATE TABLE %s AS SELECT 1 AS %1$s_id, 'SECRET' AS v".formatted(table));
    }
    sync(MASK);
    mirror.database().execute("ALTER TABLE defaulted ADD c int DEFAULT 5");
    moment = mirror.now();
    mirror
        .database()
        .execute("ALTER TABLE defaulted DROP c; ALTER TABLE masked DROP v; DROP TABLE gone");
    sync(MASK);
    sync(
        MASK
            + ", public.purged: {mask-columns: {v: redact}}, public.gone: {leave-out-columns: [v]}, public.retyped: {types: {retyped_id: string}}");
  }

  @AfterAll
  void close() {
    mirror.close();
  }

  @Test
  void aDroppedDefaultOutlastsThePurgeOfAnotherTable() {
    assertThat(mirror.rows("SELECT c FROM public.defaulted", "--as-of", moment))
        .containsExactly("5");
  }

  @Test
  void aDroppedColumnKeepsItsMask() {
    assertThat(mirror.rows("FROM public.masked", "--as-of", moment)).containsExactly("1,***");
  }

  @Test
  void aNewRuleReachesADroppedTable() {
    assertThat(mirror.rows("FROM public.gone", "--as-of", moment)).containsExactly("1");
  }

  @Test
  void aNewTypeCostsNoneOfThePast() {
    assertThat(mirror.rows("SELECT retyped_id + 1 FROM public.retyped", "--as-of", moment))
        .containsExactly("2");
  }

  @Test
  void aMomentWhoseDefaultIsErasedIsRefused(@TempDir Path folder) {
    try (Mirror erasing = new Mirror(folder, "CREATE TABLE t AS SELECT 1 AS id")) {
      erasing.configure(erasing.database().url(), "erase-within: 30d").must("sync");
      erasing.database().execute("ALTER TABLE t ADD c int DEFAULT 5");
      String withDefault = erasing.now();
      erasing.database().execute("ALTER TABLE t DROP c");
      erasing.must("sync");
      erasing.must("sync");

      assertThat(erasing.run("query", "--as-of", withDefault, "FROM public.t").err())
          .contains("its values are erased");
    }
  }

  private void sync(String rules) {
    mirror.configure(mirror.database().url(), "tables: {" + rules + "}").must("sync");
  }
}
