package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.core.selection.TableLayout;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.SourceSnapshot;
import dev.lockstep.job.CatchUp;
import dev.lockstep.job.EmbeddedJob;
import dev.lockstep.job.Goal;
import dev.lockstep.mirror.copy.Survey;
import dev.lockstep.sink.copy.PartialCopy;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.TargetSchema;
import dev.lockstep.sink.targets.Layouts;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a rule keeps out is in no file of the lake. */
@Tag("faults")
class PrivacyTest {
  private static final String MASKS =
      "mask-key: %s\ntables: {public.users: {history: true, mask-columns: {email: hash, phone: last(4), note: redact}}}";

  /** The second test case of RFC 4231. */
  private static final String KEY = "Jefe";

  private static final String EMAIL = "what do ya want for nothing?";
  private static final String HASH =
      "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843";

  @TempDir private Path folder;
  private Mirror mirror;

  @AfterEach
  void close() {
    mirror.close();
  }

  @Test
  void masksFollowRenamesAndCopiesOfTheirTable() throws IOException {
    start(
        MASKS.formatted(KEY),
        "CREATE TABLE users (email text PRIMARY KEY, phone text, note text DEFAULT 'SECRET default')",
        "INSERT INTO users VALUES ('SECRET-1', 'SECRET-0042'), ('SECRET-2', '123')");
    sync(
        "ALTER TABLE users RENAME phone TO mobile; ALTER TABLE users RENAME TO people",
        "UPDATE people SET email = '" + EMAIL + "' WHERE email = 'SECRET-1'",
        "ALTER TABLE people DROP note; ALTER TABLE people ADD note text DEFAULT 'SECRET again'",
        "CREATE TABLE backup AS TABLE people");

    for (String table : List.of("public.people", "public.backup")) {
      assertThat(
              mirror.rows(
                  "SELECT email = '" + HASH + "', mobile, note FROM " + table + " ORDER BY 1"))
          .containsExactly("false,***,***", "true,***0042,***");
    }
    mirror.must("verify");
    assertThat(mirror.filesWith("SECRET")).isEmpty();
    assertThat(mirror.filesWith(KEY)).isEmpty();
  }

  @Test
  void aNewMaskOrKeyErasesTheOldValues() throws IOException {
    start(
        "tables: {public.users: {history: true}}",
        "CREATE TABLE users (email text PRIMARY KEY, phone text, note text, age int)",
        "INSERT INTO users VALUES ('SECRET-1', 'SECRET-0042', 'SECRET', 1)");
    sync(
        "INSERT INTO users VALUES ('"
            + EMAIL
            + "', NULL, 'SECRET', 2); DELETE FROM users WHERE age = 1");
    assertThat(mirror.filesWith("SECRET")).isNotEmpty();

    configure(MASKS.formatted(KEY)).must("sync");

    assertThat(mirror.filesWith("SECRET")).isEmpty();
    assertThat(mirror.rows("SELECT email FROM public_live.users")).containsExactly(HASH);
    assertThat(mirror.rows("SELECT age FROM public_changes.users WHERE _op = 'I'"))
        .containsExactly("2");

    configure(MASKS.formatted("another")).must("sync");

    assertThat(mirror.filesWith(HASH)).isEmpty();
    mirror.must("verify");
  }

  @Test
  void aFilterKeepsRowsOutAndNeverFailsAnUpdate() throws IOException {
    start(
        "",
        "CREATE TABLE t (id int PRIMARY KEY, region text, v text) PARTITION BY HASH (id)",
        "CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0)",
        "INSERT INTO t VALUES (1, 'eu', 'a'), (2, 'eu', 'b'), (3, 'us', 'c')");
    configure("tables: {public.t: {where: \"region = 'eu'\"}}");
    sync("INSERT INTO t VALUES (4, 'us', 'SECRET before the filter')");
    sync(
        "ALTER TABLE t0 REPLICA IDENTITY DEFAULT; ALTER TABLE t RENAME region TO area",
        "UPDATE t SET area = 'us' WHERE id = 2; UPDATE t SET area = 'eu' WHERE id = 3; UPDATE t SET v = 'SECRET' WHERE area = 'us'");
    mirror.must("resync", "t");

    assertThat(mirror.rows("SELECT id, v FROM public_live.t ORDER BY id"))
        .containsExactly("1,a", "3,c");
    mirror.must("verify");
    assertThat(mirror.filesWith("SECRET")).isEmpty();

    configure("").must("sync");

    assertThat(mirror.rows("SELECT count(*) FROM public_live.t")).containsExactly("4");
  }

  @Test
  void purgeDeletesTablesAndColumnsWhileTheJobRuns() throws IOException {
    start(
        "tables: {public.*: {history: true}}",
        "CREATE TABLE oops (v text PRIMARY KEY); INSERT INTO oops VALUES ('SECRET-1')",
        "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'SECRET-2')");
    sync(
        "INSERT INTO oops VALUES ('SECRET-3'); INSERT INTO t VALUES (2, 'SECRET-4'); ALTER TABLE t ADD w text DEFAULT 'SECRET-5'");
    String before = mirror.now();
    mirror.database().execute("DROP TABLE oops; ALTER TABLE t DROP v, DROP w");
    try (Lake lake = mirror.lake()) {
      MirroredTable oops = lake.batches().latest().orElseThrow().end().tables().get(0);
      PartialCopy.in(lake)
          .put(
              oops.id(),
              new PartialCopy(
                  "cut-short",
                  1,
                  1,
                  0,
                  Layouts.planned("oops", TargetSchema.of(oops.shape(), 1), TableLayout.DEFAULT),
                  0,
                  new SourceSnapshot(1, 1, Set.of()),
                  Map.of(),
                  List.of(),
                  Map.of(),
                  false));
      new Documents<>(lake, "partial", String.class).put("cut-short-0", "SECRET bounds");
    }
    assertThat(mirror.run("purge", "oops").err()).contains("--yes");

    try (EmbeddedJob job = EmbeddedJob.start(mirror.config(), Goal.RUN)) {
      await().until(() -> CatchUp.isRunning(mirror.config().resolve()));
      mirror.must("purge", "--yes", "oops", "t");
    }

    assertThat(mirror.filesWith("SECRET")).isEmpty();
    assertThat(mirror.run("query", "--as-of", before, "FROM public.t").err())
        .contains("covers that table from");
    assertThat(mirror.rows("SELECT id FROM public_changes.t WHERE _op = 'I'")).containsExactly("2");
    assertThat(mirror.rows("SELECT count(*) FROM public_live.t JOIN public_history.t USING (id)"))
        .containsExactly("2");
  }

  @Test
  void aMaskReachesDefaultsAndHistoriesThatAreNoLongerKept() throws IOException {
    String note = "mask-columns: {note: redact";
    start(
        "tables: {public.t: {history: true, " + note + "}}}",
        "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'PRIVATE')",
        "ALTER TABLE t ADD note text DEFAULT 'SECRET'");
    assertThat(mirror.filesWith("SECRET")).isEmpty();

    configure("tables: {public.t: {leave-out-columns: [v], " + note + "}}}").must("sync");
    configure("tables: {public.t: {" + note + ", v: redact}}}").must("sync");

    assertThat(mirror.filesWith("PRIVATE")).isEmpty();
    assertThat(mirror.rows("SELECT id, v FROM public_history.t")).containsExactly("1,");
    configure("tables: {public.t: {history: true, " + note + ", v: redact}}}").must("sync");
    assertThat(mirror.rows("SELECT v FROM public_history.t WHERE _valid_to IS NULL"))
        .containsExactly("***");
  }

  @Test
  void theCommentOfANewTablesLeftOutColumnIsNotStored() throws IOException, SQLException {
    start(
        "tables: {public.t: {leave-out-columns: [v]}}",
        "CREATE TABLE t (id int PRIMARY KEY, v text)");
    mirror
        .database()
        .execute(
            "CREATE TABLE backup (LIKE t); COMMENT ON COLUMN backup.v IS 'SECRET'; COMMENT ON COLUMN backup.id IS 'PLAIN'");
    try (Lake lake = mirror.lake();
        Connection source = mirror.config().resolve().source().connect()) {
      new Survey(mirror.config().resolve(), lake).run(source);
    }
    assertThat(mirror.filesWith("PLAIN")).isNotEmpty();
    assertThat(mirror.filesWith("SECRET")).isEmpty();
  }

  @Test
  void theHistoryOfAForgottenTableIsPurgedByItsOwnName() throws IOException {
    start(
        "retention: 1s\nquery-age: 1s\ntables: {public.*: {history: true}}",
        "CREATE TABLE t (v text PRIMARY KEY); INSERT INTO t VALUES ('SECRET')");
    sync("DROP TABLE t");
    try (Lake lake = mirror.lake()) {
      await()
          .atMost(Duration.ofMinutes(2))
          .until(
              () -> {
                sync();
                return lake.find(lake.changelogId(1)).isEmpty()
                    && lake.batches().latest().orElseThrow().end().tables().isEmpty();
              });
      String history = lake.parkedHistoryId(1).toString();
      assertThat(mirror.filesWith("SECRET")).isNotEmpty();
      assertThat(mirror.must("purge", "--yes", history).out()).contains("Deleted " + history);
    }
    assertThat(mirror.filesWith("SECRET")).isEmpty();
  }

  @Test
  void noTagShowsOrTakesWhatARuleKeepsOut() {
    start(
        "", "CREATE TABLE t (id int PRIMARY KEY, v numeric[]); INSERT INTO t VALUES (1, '{NaN}')");
    String before = mirror.now();
    mirror.must("tag", "early");

    configure("tables: {public.t: {leave-out-columns: [v]}}");
    sync("INSERT INTO t VALUES (2)");

    assertThat(mirror.rows("FROM public.t", "--as-of", "early")).containsExactly("1");
    assertThat(mirror.run("tag", "late", "--at", before).err()).contains("a rule now keeps out");
  }

  private void start(String config, String... scripts) {
    mirror = new Mirror(folder, scripts);
    configure(config).must("sync");
  }

  private Mirror configure(String config) {
    return mirror.configure(mirror.database().url(), config);
  }

  private void sync(String... scripts) {
    mirror.database().execute(scripts);
    mirror.must("sync");
  }
}
