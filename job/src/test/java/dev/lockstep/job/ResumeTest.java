package dev.lockstep.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.json.Json;
import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.sink.copy.CopiedRange;
import dev.lockstep.sink.copy.CopyProgress;
import dev.lockstep.sink.copy.PartialCopy;
import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.part.FileRef;
import dev.lockstep.sink.targets.TargetFiles;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Copies that are cut short, while the application moves rows between read and unread pages. */
class ResumeTest extends MirrorSuite {
  /** Some 3,600 pages, which are four ranges. The gaps in the first let rows move there. */
  private static final String ROWS =
      """
      INSERT INTO t SELECT n, 0, repeat('x', 1900), CASE WHEN n % 1000 = 7 THEN toasted(n) END FROM generate_series(1, 14400) n;
      DELETE FROM t WHERE id BETWEEN 100 AND 400""";

  private static final String CHANGES =
      """
      UPDATE t SET n = n + 1 WHERE id % 500 = 7; UPDATE t SET id = -id WHERE id IN (8, 1007, 14007);
      DELETE FROM t WHERE id IN (9, 14009); INSERT INTO t VALUES (14009, 5, 'again'), (200, 6, 'new') ON CONFLICT DO NOTHING""";

  private final AtomicInteger ranges = new AtomicInteger();

  @BeforeEach
  void readOneRangeAtATime() {
    mirror.set("copy", "{connections: 1}").execute(TOASTED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"id int PRIMARY KEY", "id numeric PRIMARY KEY"})
  void goesOnFromItsRangesAfterEachStop(String key) {
    create("CREATE TABLE t (%s, n int, filler text, big text)".formatted(key));
    stopAfterRanges(1);
    mirror.execute(CHANGES);
    stopAfterRanges(1);
    mirror.execute(
        "UPDATE t SET n = n + 1 WHERE id IN (7, -8, 200, 5007, 9007); DELETE FROM t WHERE id = 507");
    countRanges();
    assertThat(mirror.assertMirrored().copies("public.t")).isOne();
    assertThat(ranges).hasValue(2);
    assertThat(PartialCopy.in(mirror.lake()).writtenBefore(Instant.MAX)).isEmpty();
  }

  @Test
  void looksUpAKeyOfSeveralColumnsInEachPartition() {
    create(
        """
        CREATE DOMAIN label AS varchar(9);
        CREATE TABLE t (id int, n int, filler text, big text, region label DEFAULT 'o''\\k', day date DEFAULT 'infinity',
          PRIMARY KEY (region, id, day)) PARTITION BY RANGE (id);
        CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (7000); CREATE TABLE t2 PARTITION OF t DEFAULT""");
    stopAfterRanges(3);
    mirror.execute(CHANGES);
    countRanges();
    mirror.assertMirrored();
    assertThat(ranges).hasValue(1);
  }

  @Test
  void keepsThePartitionsThatStayWhenAnotherLeavesAndComesBack() {
    create(
        """
        CREATE TABLE t (id int PRIMARY KEY, n int, filler text, big text) PARTITION BY RANGE (id);
        CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (3000); CREATE TABLE t2 PARTITION OF t DEFAULT""");
    stopAfterRanges(3);
    mirror.execute(
        "ALTER TABLE t DETACH PARTITION t1",
        "UPDATE t1 SET n = 1 WHERE id < 9",
        "ALTER TABLE t ATTACH PARTITION t1 FOR VALUES FROM (0) TO (3000)");
    countRanges();
    mirror.assertMirrored();
    assertThat(ranges).hasValue(2);
  }

  @Test
  void writesTheTargetsPartitionsAndOrderItself() {
    mirror.set("tables", "{public.t: {partition-by: ['bucket(2, id)'], sort-by: [n]}}");
    create("CREATE TABLE t (id int PRIMARY KEY, n int, filler text, big text)");
    stopAfterRanges(1);
    List<FileRef> first = CopiedRange.in(mirror.lake()).get(firstRange()).orElseThrow().files();
    mirror.execute(CHANGES);
    mirror.sync(Goal.CAPTURE);
    assertThat(new TargetFiles(mirror.target("public.t")).all())
        .allSatisfy(file -> assertThat(file.data().partition().get(0, Integer.class)).isIn(0, 1))
        .extracting(file -> file.data().location())
        .containsAll(first.stream().map(FileRef::location).toList());
    mirror.assertMirrored();
  }

  @Test
  void keepsTheRangesOfAKeylessTableOnlyIfItHasNotChanged() {
    create("CREATE TABLE t (id int, n int, filler text, big text)");
    stopAfterRanges(1);
    stopAfterRanges(1);
    assertThat(PartialCopy.in(mirror.lake()).get(1).orElseThrow().ranges()).hasSize(1);
    mirror.execute(CHANGES);
    countRanges();
    mirror.assertMirrored();
    assertThat(ranges).hasValue(4);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "VACUUM FULL t",
        "ALTER TABLE t ADD more int DEFAULT 3",
        "ALTER PUBLICATION %s DROP TABLE t; UPDATE t SET n = 9 WHERE id = 1"
      })
  @Tag("faults")
  void startsOverWhenItsRangesNoLongerHold(String change) {
    create("CREATE TABLE t (id int PRIMARY KEY, n int, filler text, big text)");
    stopAfterRanges(2);
    FileRef first = CopiedRange.in(mirror.lake()).get(firstRange()).orElseThrow().files().get(0);
    mirror.execute(change.replace("%s", mirror.config().resolve().slotName())).assertMirrored();
    assertThat(LocalFileIO.path(first.location())).doesNotExist();
  }

  @Test
  void cutsATableWhoseBulkIsToastIntoRanges() {
    mirror.execute(
        "CREATE TABLE t (id int PRIMARY KEY, big text); ALTER TABLE t ALTER big SET STORAGE EXTERNAL",
        "INSERT INTO t SELECT n, repeat('x', 30000) FROM generate_series(1, 700) n");
    countRanges();
    mirror.assertMirrored();
    assertThat(ranges).hasValueGreaterThan(2);
  }

  @Test
  void keepsItsRangesWhenTheSessionOfItsSnapshotIsEnded() {
    create("CREATE TABLE t (id int PRIMARY KEY, n int, filler text, big text)");
    stopAfterRanges(2);
    mirror.execute(CHANGES);
    Failpoint.SNAPSHOT_TAKEN.arm(
        () ->
            Failpoint.RANGE_LOCKED.arm(
                () -> {
                  mirror.execute(
                      "SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE datname = current_database()"
                          + " AND pid <> pg_backend_pid() AND backend_xmin IS NOT NULL AND backend_type = 'client backend'");
                  Threads.sleep(Duration.ofSeconds(1)); // The lock watch notices first.
                }));
    countRanges();
    mirror.start().assertMirrored();
    assertThat(ranges).hasValue(2);
  }

  @Test
  void anAttemptThatHasBeenReplacedAnnouncesNothing() {
    create("CREATE TABLE t (id int, n int, filler text, big text)");
    onEachRange(
        () -> {
          if (ranges.incrementAndGet() == 4) {
            // This is what the attempt of another worker does if the table has changed.
            String first = firstRange();
            CopiedRange.in(mirror.lake())
                .get(first)
                .orElseThrow()
                .files()
                .forEach(file -> new LocalFileIO().deleteFile(file.location()));
            String stored = Json.write(PartialCopy.in(mirror.lake()).get(1).orElseThrow());
            String other = stored.replace(first.substring(0, first.length() - 2), "other");
            PartialCopy.in(mirror.lake()).put(1, Json.read(other, PartialCopy.class));
          }
        });
    assertThat(mirror.start().assertMirrored().copies("public.t")).isOne();
  }

  private String firstRange() {
    return PartialCopy.in(mirror.lake()).get(1).orElseThrow().attempt() + "-0";
  }

  private void create(String table) {
    mirror.execute(table, ROWS, "VACUUM t");
  }

  private void stopAfterRanges(int count) {
    CompletableFuture<Boolean> reached = new CompletableFuture<>();
    ranges.set(0);
    onEachRange(
        () -> {
          if (ranges.incrementAndGet() == count) {
            reached.complete(true);
            Threads.sleep(Duration.ofDays(1));
          }
        });
    mirror.start();
    TestMirror.waitFor(reached::isDone);
    mirror.stop();
  }

  @Test
  void progressIsAsFreshAsTheLastRange() {
    List<Long> reported = new CopyOnWriteArrayList<>();
    onEachRange(
        () ->
            reported.add(
                CopyProgress.in(mirror.lake()).all().stream().mapToLong(CopyProgress::rows).sum()));

    mirror
        .execute("CREATE TABLE t AS SELECT n, repeat('x', 1500) FROM generate_series(1, 16000) n")
        .sync();

    assertThat(reported).hasSizeGreaterThan(2).doesNotHaveDuplicates().endsWith(16_000L);
  }

  private void countRanges() {
    ranges.set(0);
    onEachRange(ranges::incrementAndGet);
  }

  private static void onEachRange(Runnable action) {
    Failpoint.RANGE_RECORDED.arm(
        () -> {
          onEachRange(action);
          action.run();
        });
  }
}
