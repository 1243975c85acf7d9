package dev.lockstep.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.TableStatus;
import dev.lockstep.job.FaultyCatalog.Fate;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.Watermarks;
import dev.lockstep.sink.targets.TargetFiles;
import dev.lockstep.sink.upkeep.Upkeep;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A lake that fails, and a lake that someone else writes to. */
@Tag("faults")
class LakeFaultTest extends MirrorSuite {
  @BeforeEach
  void useFaultyCatalog() {
    mirror
        .set("lake", FaultyCatalog.config(folder))
        .execute("CREATE TABLE a AS SELECT 0 AS n; CREATE TABLE b AS TABLE a")
        .start()
        .assertMirrored();
  }

  @AfterEach
  void mendCatalog() {
    FaultyCatalog.onRead = () -> {};
    FaultyStore.onRead = () -> {};
    FaultyStore.onWrite = () -> {};
    FaultyStore.throttles = location -> false;
    FaultyCatalog.fate = table -> Fate.LANDS;
    FaultyCatalog.losesAnswersToRenames = false;
  }

  @Test
  void neitherLosesNorDoublesACommitOfUnknownOutcome() {
    for (String victim : List.of("batches", "changelog_1", "watermarks", "a", "rounds")) {
      for (Fate fate : List.of(Fate.FAILS, Fate.LANDS_UNACKNOWLEDGED)) {
        AtomicBoolean struck = new AtomicBoolean();
        FaultyCatalog.fate =
            table -> table.name().equals(victim) && !struck.getAndSet(true) ? fate : Fate.LANDS;
        mirror.execute("INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)");
        TestMirror.waitFor(struck::get);
        mirror.assertMirrored();
      }
    }
    assertThat(mirror.copies("public.a")).isEqualTo(1);
  }

  @Test
  void takesEveryCommitAndRenameThatLandedForDone() {
    FaultyCatalog.fate = table -> Fate.LANDS_AND_IS_REFUSED;
    FaultyCatalog.losesAnswersToRenames = true;

    mirror
        .execute("INSERT INTO a VALUES (1); ALTER TABLE b RENAME TO c; CREATE TABLE d AS TABLE a")
        .assertMirrored()
        .execute("UPDATE a SET n = 2 WHERE n = 1")
        .assertMirrored();

    assertThat(operations(1)).containsExactly("C", "I", "D", "I");
    assertThat(LongStream.rangeClosed(1, mirror.lake().latestRound().number()))
        .allMatch(round -> mirror.lake().rounds().get(round).orElseThrow().failures().isEmpty());
  }

  @Test
  void keepsAChangelogWhoseCompactionLandedAndWasRefused() {
    for (int n = 1; n <= 8; n++) {
      mirror.execute("INSERT INTO a VALUES (1)").settle();
    }
    mirror.stop();
    List<String> before = operations(1);
    FaultyCatalog.fate = table -> Fate.LANDS_AND_IS_REFUSED;

    new Upkeep(mirror.lake(), mirror.config().resolve().lifetimes()).changelog(1);

    assertThat(changelogFiles(1)).hasSize(1);
    assertThat(operations(1)).hasSize(9).isEqualTo(before);
  }

  @Test
  void keepsTheFilesOfAChangelogThatRefusesCommitsUntilItTakesThem() {
    mirror
        .execute(
            TOASTED,
            "CREATE TABLE t (id int PRIMARY KEY, n int, big text); INSERT INTO t VALUES (1, 0, toasted(1))")
        .assertMirrored()
        .stop();
    FaultyCatalog.fate = table -> table.name().equals("changelog_3") ? Fate.FAILS : Fate.LANDS;

    // The last update leaves a value unchanged whose latest version is among the waiting files.
    mirror.execute("UPDATE t SET big = toasted(2)").start();
    TestMirror.waitFor(() -> mirror.batch().totals(3).total() == 3);
    mirror.execute("INSERT INTO b VALUES (1)");
    TestMirror.waitFor(() -> mirror.rows("public.b").size() == 2);
    mirror.stop().execute("UPDATE t SET n = 1").start();
    TestMirror.waitFor(() -> mirror.batch().totals(3).total() == 5);
    assertThat(operations(3)).containsExactly("C");
    mendCatalog();

    TestMirror.waitFor(() -> mirror.table("public.t").state() == TableStatus.State.LIVE);
    mirror.assertMirrored();
    assertThat(operations(3)).containsExactly("C", "D", "I", "D", "I");
  }

  @Test
  void appendsWaitingFilesThoughNoBatchAndNoApplyFollows() {
    mirror.stop().set("apply-interval", "1h").start();
    FaultyCatalog.fate = table -> table.name().equals("changelog_1") ? Fate.FAILS : Fate.LANDS;
    mirror.execute("INSERT INTO a VALUES (1)");
    Watermarks watermarks = new Watermarks(mirror.lake());
    TestMirror.waitFor(() -> watermarks.read().newest(1).total() == 2);
    mendCatalog();

    TestMirror.waitFor(() -> operations(1).equals(List.of("C", "I")));
  }

  @Test
  void copiesNothingForAStoreThatThrottlesOneFolder() {
    AtomicInteger writes = new AtomicInteger();
    FaultyStore.throttles =
        location -> location.contains("/changelog_1/data/") && writes.incrementAndGet() <= 4;

    mirror.execute("INSERT INTO a VALUES (1)").assertMirrored();

    assertThat(operations(1)).containsExactly("C", "I");
  }

  @Test
  void keepsTheWalWhileTheCatalogIsDown() {
    String slot =
        "SELECT confirmed_flush_lsn - '0/0' FROM pg_replication_slots WHERE database = current_database()";
    AtomicInteger refused = new AtomicInteger();
    FaultyCatalog.fate = table -> refused.incrementAndGet() > 0 ? Fate.FAILS : Fate.LANDS;
    mirror.execute("INSERT INTO a VALUES (1)");
    TestMirror.waitFor(() -> refused.get() >= 3);
    assertThat(mirror.source().queryLong(slot))
        .isLessThanOrEqualTo(mirror.batch().end().position());
    mendCatalog();
    assertThat(mirror.assertMirrored().copies("public.a")).isEqualTo(1);
  }

  @Test
  void waitsOutAFullStoreAndALakeThatCannotBeRead() {
    List<Consumer<Runnable>> places =
        List.of(
            fault -> FaultyStore.onWrite = fault,
            fault -> FaultyStore.onRead = fault,
            fault -> FaultyCatalog.onRead = fault);
    for (Consumer<Runnable> place : places) {
      AtomicInteger refused = new AtomicInteger();
      place.accept(
          () -> {
            refused.incrementAndGet();
            throw new UncheckedIOException(new IOException("No space left on device"));
          });
      mirror.execute("INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)");
      TestMirror.waitFor(() -> refused.get() >= 5);
      mendCatalog();
      mirror.assertMirrored();
    }
  }

  @Test
  void keepsUpWithASlowCatalogAndStore() {
    Runnable delay = () -> Threads.sleep(Duration.ofMillis(20));
    FaultyCatalog.onRead = delay;
    FaultyStore.onWrite = delay;
    for (int n = 1; n <= 20; n++) {
      mirror.execute("UPDATE a SET n = n + 1; INSERT INTO b TABLE a");
    }
    assertThat(mirror.assertMirrored().copies("public.b")).isEqualTo(1);
  }

  @Test
  void goesOnWithoutATableWhoseChangelogTakesNoFiles() throws IOException {
    Path data =
        LocalFileIO.path(mirror.lake().load(mirror.lake().changelogId(1)).location())
            .resolve("data");
    Path aside = Files.move(data, folder.resolve("aside"));
    Files.createFile(data);
    mirror.execute("INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)");
    TestMirror.waitFor(() -> mirror.table("public.a").state() == TableStatus.State.NEEDS_COPY);
    TestMirror.waitFor(() -> mirror.rows("public.b").size() == 2);

    Files.delete(data);
    Files.move(aside, data);
    mirror.expectCopies("public.a").assertMirrored();
  }

  @Test
  void goesOnWithoutATableWhoseTargetTakesNoCommits() {
    FaultyCatalog.fate = table -> table.name().equals("a") ? Fate.FAILS : Fate.LANDS;
    mirror.execute("INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)");
    TestMirror.waitFor(
        () ->
            mirror.table("public.a").state() == TableStatus.State.NEEDS_COPY
                && mirror.rows("public.b").size() == 2);
    assertThat(mirror.table("public.a").reason()).contains("the catalog did not answer");
    mendCatalog();
    mirror.assertMirrored();
  }

  @Test
  void copiesAgainWhenATargetHasLostRowsOrIsGone() {
    mirror.target("public.a").newDelete().deleteFromRowFilter(Expressions.alwaysTrue()).commit();
    mirror.lake().catalog().dropTable(TableIdentifier.of("public", "b"));
    mirror
        .stop()
        .execute("UPDATE a SET n = 5; INSERT INTO b VALUES (1)")
        .expectCopies("public.a", "public.b")
        .assertMirrored();
  }

  @Test
  void copiesAgainWhenAFileIsDamaged() throws IOException {
    mirror
        .execute(
            TOASTED,
            "CREATE TABLE t (id int PRIMARY KEY, n int, big text); INSERT INTO t VALUES (1, 0, toasted(1))")
        .assertMirrored()
        .stop();
    Path file =
        LocalFileIO.path(new TargetFiles(mirror.target("public.t")).all().get(0).data().location());
    Files.write(file, new byte[(int) Files.size(file)]);
    assertThat(
            mirror
                .execute("UPDATE t SET n = 1")
                .expectCopies("public.t")
                .assertMirrored()
                .copies("public.t"))
        .isEqualTo(2);
  }

  @Test
  void refusesASecondJobAndASecondLake() {
    assertThatThrownBy(() -> EmbeddedJob.start(mirror.config(), Goal.SYNC))
        .hasMessageContaining("another job");
    mirror.stop().set("lake", "{path: second}");
    assertThatThrownBy(mirror::sync).hasMessageContaining("belongs to another lake");
  }

  private List<DataFile> changelogFiles(int table) {
    Table changelog = mirror.lake().find(mirror.lake().changelogId(table)).orElseThrow();
    return Changelogs.files(changelog, 0, Long.MAX_VALUE);
  }

  /** The operation of each row of a changelog, in the order of the changes. */
  private List<String> operations(int table) {
    List<Map.Entry<Long, String>> rows = new ArrayList<>();
    for (DataFile file : changelogFiles(table)) {
      ParquetFiles.read(
          new LocalFileIO(),
          file,
          new Schema(ChangelogSchema.SEQUENCE, ChangelogSchema.OPERATION),
          row -> rows.add(Map.entry(row.get(0, Long.class), row.get(1, String.class))));
    }
    return rows.stream().sorted(Map.Entry.comparingByKey()).map(Map.Entry::getValue).toList();
  }
}
