package dev.lockstep.engines;

import static dev.lockstep.job.TestMirror.waitFor;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.retention.Lifetimes;
import dev.lockstep.job.Goal;
import dev.lockstep.job.TestMirror;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.upkeep.Upkeep;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The table has names that the engines or Parquet would confuse, so those are read too. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class TrimmedFeedTest {
  private TestMirror mirror;
  private List<Reader> readers;
  private List<List<String>> trimmed;

  @BeforeAll
  void trimTwiceAndLeaveOneChange(@TempDir Path folder) {
    mirror = new TestMirror(folder);
    mirror.execute(
        "CREATE TYPE pair AS (\"λόγος\" int, \"λόγοσ\" int, \"ชื่อ\" int)",
        "CREATE TABLE t (id int PRIMARY KEY, \"sınır\" int, sinir int, \"-1\" int, \"1\" int, \"नाम\" pair)");
    mirror.sync();
    trimAll();
    mirror.execute(
        "INSERT INTO t (id) VALUES (1)", "INSERT INTO t VALUES (2, 1, 2, 3, 4, (5, 6, 7))");
    mirror.sync();
    readers = Reader.all(mirror.lake().settings());
    trimmed =
        readers.get(2).query("SELECT _seq, _batch FROM public_changes.t WHERE id > 0 ORDER BY 1");
    trimAll();
    mirror.execute("INSERT INTO t VALUES (3, 1, 2, 3, 4, (5, 6, 7))").sync(Goal.CAPTURE);
  }

  private void trimAll() {
    long applied = mirror.table("public.t").applied().mark().batch();
    waitFor(
        () -> {
          Upkeep upkeep =
              new Upkeep(mirror.lake(), Lifetimes.of(Duration.ZERO, Duration.ZERO, null));
          upkeep.target(1, false);
          upkeep.changelog(1);
          return Changelogs.trimmedUpTo(
                  mirror.lake().find(mirror.lake().changelogId(1)).orElseThrow())
              == applied;
        });
  }

  @AfterAll
  void close() {
    mirror.close();
  }

  List<Reader> readers() {
    return readers;
  }

  @ParameterizedTest
  @MethodSource("readers")
  void onlyAConsumerThatMissedAChangeIsToldToLoadAfresh(Reader reader) {
    assertThat(after(reader, "0")).containsExactly("C NULL", "I 3");
    assertThat(after(reader, trimmed.get(0).get(0))).containsExactly("C NULL", "I 3");
    assertThat(after(reader, trimmed.get(1).get(0))).containsExactly("I 3");
    assertThat(reader.query("SELECT _seq, _batch FROM public_changes.t WHERE _op = 'C'"))
        .containsExactly(trimmed.get(1));
    assertThat(reader.sorted("SELECT id FROM public_live.t")).containsExactly("1", "2", "3");
  }

  @ParameterizedTest
  @MethodSource("readers")
  void eachNameFindsItsOwnValues(Reader reader) {
    for (String schema : List.of("public", "public_live", "public_changes")) {
      assertThat(
              reader.lines(
                  """
                  SELECT DISTINCT "sınır", sinir_2, "_1", "1_2",
                    "नाम"."λόγος", "नाम"."λόγοσ_2", "नाम"."ชื่อ"
                  FROM %s.t WHERE "1_2" = 4"""
                      .formatted(schema)))
          .as(schema)
          .containsExactly("1 2 3 4 5 6 7");
    }
  }

  private static List<String> after(Reader reader, String sequence) {
    return reader.lines(
        "SELECT _op, id FROM public_changes.t WHERE _seq > " + sequence + " ORDER BY _seq");
  }
}
