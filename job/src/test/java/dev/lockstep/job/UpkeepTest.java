package dev.lockstep.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.core.json.Json;
import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.sink.apply.TableForm;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.commit.DdlHistory;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.lake.TableFolder;
import dev.lockstep.sink.part.Limits;
import dev.lockstep.sink.part.Scratch;
import dev.lockstep.sink.targets.TargetFile;
import dev.lockstep.sink.targets.TargetFiles;
import dev.lockstep.sink.targets.TargetOutput;
import dev.lockstep.sink.targets.TargetWriter;
import dev.lockstep.sink.upkeep.Compaction;
import dev.lockstep.sink.upkeep.Erasure;
import dev.lockstep.sink.upkeep.Leases;
import dev.lockstep.sink.upkeep.TargetCompactor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.StreamSupport;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A lake that has been running for a while. */
class UpkeepTest extends MirrorSuite {
  private static final String TABLE =
      "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t SELECT n, 'kept' FROM generate_series(1, 100) n";

  @Test
  void shrinksToWhatIsNeededAndThenCommitsNothing() throws IOException {
    mirror
        .set("retention", "2s")
        .set("query-age", "1s")
        .execute(TABLE, "CREATE TABLE dropped AS TABLE t")
        .start()
        .assertMirrored();
    long tagged = mirror.target("public.t").currentSnapshot().snapshotId();
    mirror.target("public.t").manageSnapshots().createTag("audit", tagged).commit();
    Path data = LocalFileIO.path(mirror.target("public.t").location()).resolve("data");
    Path orphan = Files.createFile(data.resolve("lockstep-crashed.parquet"));
    Path theirs = Files.createFile(data.resolve("being-written-by-spark.parquet"));
    mirror.execute("DROP TABLE dropped");
    for (int i = 1; i <= 17; i++) {
      mirror.execute("UPDATE t SET v = 'new' WHERE id = " + i).settle();
    }
    Lake lake = mirror.lake();
    TestMirror.waitFor(
        () ->
            lake.catalog().listTables(lake.namespace()).stream()
                .noneMatch(id -> id.name().endsWith("_2")));
    TestMirror.waitFor(
        () ->
            Files.notExists(orphan)
                && Changelogs.files(lake.find(lake.changelogId(1)).orElseThrow(), 0, Long.MAX_VALUE)
                    .isEmpty());
    TestMirror.waitFor(
        () ->
            snapshots(mirror.target("public.t")) == 2
                && lake.catalog().listTables(lake.namespace()).stream()
                    .allMatch(id -> snapshots(lake.catalog().loadTable(id)) == 1));

    Table target = mirror.target("public.t");
    assertThat(new TargetFiles(target).all()).hasSizeLessThan(8);
    assertThat(new TargetFiles(target, target.snapshot("audit")).all())
        .allSatisfy(file -> assertThat(LocalFileIO.path(file.data().location())).exists());
    assertThat(theirs).exists();
    assertThat(obstacles()).singleElement().asString().contains("the tag audit");
    Set<Path> tidy = Set.copyOf(LakeFiles.all(folder));
    await().during(Duration.ofSeconds(2)).until(() -> tidy.containsAll(LakeFiles.all(folder)));
    mirror.execute("DELETE FROM t WHERE id = 1").assertMirrored();
  }

  @Test
  void keepsWhatARunningQueryReadsThoughItIsPastRetention() throws IOException {
    mirror.set("retention", "1s").execute(TABLE).start().assertMirrored();
    AppliedTable named = mirror.table("public.t").applied();
    mirror.execute("DELETE FROM t").assertMirrored();
    Path data = LocalFileIO.path(mirror.target("public.t").location()).resolve("data");
    Path orphan = Files.createFile(data.resolve("lockstep-crashed.parquet"));
    TestMirror.waitFor(() -> Files.notExists(orphan));

    Lake lake = mirror.lake();
    await()
        .during(Duration.ofSeconds(1))
        .until(() -> Changelogs.trimmedUpTo(lake.find(lake.changelogId(1)).orElseThrow()) == 0);
    Table target = mirror.target("public.t");
    assertThat(new TargetFiles(target, target.snapshot(named.snapshotId())).all())
        .isNotEmpty()
        .allSatisfy(file -> assertThat(LocalFileIO.path(file.data().location())).exists());
  }

  @Test
  void erasesADeletedRowFromEveryFileOnceNoLeaseKeepsIt() {
    mirror
        .set("erase-within", "8s")
        .set("apply-interval", "1h")
        .execute(
            TABLE,
            "INSERT INTO t VALUES (0, 'zz-private')",
            "CREATE TABLE keyed (mail text PRIMARY KEY); INSERT INTO keyed VALUES ('zz-private')")
        .start()
        .assertMirrored();
    new Leases(mirror.lake()).hold("branch", 1);
    mirror
        .execute("UPDATE t SET v = 'zz-private-too' WHERE id = 1")
        .execute("DELETE FROM t WHERE id <= 1; DELETE FROM keyed")
        .assertMirrored();
    TestMirror.waitFor(
        () -> {
          List<Path> holders = LakeFiles.containing(folder, "zz-priv");
          return !holders.isEmpty()
              && holders.stream().allMatch(file -> file.toString().contains("/changelog_"));
        });
    new Leases(mirror.lake()).release("branch");
    TestMirror.waitFor(() -> LakeFiles.containing(folder, "zz-priv").isEmpty());
    assertThat(mirror.assertMirrored().rows("public.t")).hasSize(99);
  }

  @Test
  @Tag("faults")
  void erasesColumnsAndTablesThatLeftTheMirrorWithTheirDefaults() {
    mirror
        .set("ddl", "{include-query: true}")
        .set("tables", "{public.cards: {partition-by: [pan]}}")
        .execute(
            """
            CREATE TABLE cards (id int PRIMARY KEY, pan text); INSERT INTO cards VALUES (1, 'zz-private');
            CREATE TABLE users (id int PRIMARY KEY, ssn text DEFAULT 'zz-private'); INSERT INTO users VALUES (1);
            CREATE TABLE masked AS SELECT 1 AS id, 'zz-private'::text AS mail;
            CREATE TABLE unselected (secret text DEFAULT 'zz-private'); INSERT INTO unselected DEFAULT VALUES""")
        .start()
        .assertMirrored()
        .execute("ALTER TABLE cards ADD pin text DEFAULT 'zz-private', ADD brand text DEFAULT 'v'")
        .assertMirrored()
        .stop();
    String merge = "{'content': {'conflicts': [{'row': {'ours': {'pan': 'zz-private'}}}]}}";
    new Documents<>(mirror.lake(), Documents.MERGES, JsonNode.class)
        .put("first", Json.read(merge.replace('\'', '"'), JsonNode.class));

    mirror
        .execute("ALTER TABLE cards DROP pan, DROP pin")
        .execute("ALTER TABLE masked ALTER mail TYPE text USING md5(mail)")
        .set("tables", "{public.users: {leave-out-columns: [ssn]}}")
        .select("exclude: [public.unselected]")
        .set("erase-within", "4s")
        .start();

    TestMirror.waitFor(() -> LakeFiles.containing(folder, "zz-priv").isEmpty());
    mirror.execute("UPDATE cards SET id = 2").expectCopies("public.masked").assertMirrored();
    assertThat(Json.write(mirror.batch()) + Json.write(mirror.lake().latestRound()))
        .doesNotContain("zz-priv");
    assertThat(Json.write(new DdlHistory(mirror.lake()).read(0, Long.MAX_VALUE)))
        .contains("\"name\":\"pin\"", "'v'::text");
    assertThat(mirror.copies("public.cards")).isLessThanOrEqualTo(1);
  }

  @Test
  void erasesThePartitionOfADeleteFileThatWentWithItsLastRow() {
    mirror
        .set("tables", "{public.t: {partition-by: [mail]}}")
        .execute("CREATE TABLE t AS SELECT id, 'zz-private' AS mail FROM generate_series(1, 9) id")
        .start()
        .assertMirrored()
        .execute("DELETE FROM t WHERE id = 1")
        .assertMirrored()
        .execute("DELETE FROM t")
        .assertMirrored();

    mirror.stop().set("erase-within", "4s").start();
    TestMirror.waitFor(() -> LakeFiles.containing(folder, "zz-priv").isEmpty());
  }

  @Test
  void erasesAtTheNextChanceWhenARewriteFails() {
    mirror
        .set("erase-within", "4s")
        .execute(TABLE, "INSERT INTO t VALUES (0, 'zz-private')")
        .sync()
        .execute("DELETE FROM t WHERE id = 0");
    AtomicBoolean failed = new AtomicBoolean();
    Failpoint.TARGET_COMPACTED.arm(
        () -> {
          failed.set(true);
          throw new IllegalStateException("the store is busy");
        });
    mirror.sync();
    assertThat(failed).isTrue();
    assertThat(Erasure.isDue(mirror.lake(), mirror.table("public.t").applied())).isTrue();
    assertThat(obstacles()).singleElement().asString().contains("public.t", "the store is busy");

    mirror.start();
    TestMirror.waitFor(() -> LakeFiles.containing(folder, "zz-priv").isEmpty());
    assertThat(obstacles()).isEmpty();
  }

  @Test
  void appliesAgainWhenAnotherToolCompactsTheTargetMeanwhile() {
    mirror
        .execute(TABLE)
        .start()
        .assertMirrored()
        .execute("DELETE FROM t WHERE id < 10")
        .assertMirrored();
    try (Pause written = pauseAt(Failpoint.TARGET_WRITTEN)) {
      mirror.execute("DELETE FROM t WHERE id = 20");
      written.awaitReached();
      Table target = mirror.target("public.t");
      TableForm form = TableForm.of(mirror.table("public.t").table(), 1);
      TargetFiles files = new TargetFiles(target);
      List<TargetFile> old = files.all();
      TargetOutput output =
          new TargetOutput(new Scratch(TableFolder.of(target), ""), Map.of(), null, 0);
      try (TargetWriter writer = output.open(target.io(), form.newRows())) {
        old.forEach(file -> file.read(form.newCursor(form.columns()), writer::write));
        files.remove(old);
        files.add(writer.finish());
      }
      files.stageAsRewrite(target, Map.of());
    }
    assertThat(mirror.assertMirrored().copies("public.t")).isEqualTo(1);
  }

  @Test
  void anApplyWhoseCommitIsRefusedDeletesWhatItWrote() {
    mirror.execute(TABLE).start().assertMirrored();
    try (Pause written = pauseAt(Failpoint.TARGET_WRITTEN)) {
      mirror.execute("INSERT INTO t VALUES (0, 'new')");
      written.awaitReached();
      mirror.target("public.t").newAppend().commit();
    }
    Table target = mirror.assertMirrored().target("public.t");

    assertThat(new LocalFileIO().listPrefix(target.location() + "/data/"))
        .hasSameSizeAs(new TargetFiles(target).all());
  }

  @Test
  void aCompactionThatComesAfterLaterAppliesChangesNothing() {
    mirror.execute(TABLE).assertMirrored();
    MirroredTable table = mirror.table("public.t").table();
    AppliedTable applied = mirror.lake().latestRound().byId().get(table.id());
    mirror.execute(
        "ALTER TABLE t ADD late int",
        "UPDATE t SET late = 1 WHERE id < 9",
        "DELETE FROM t WHERE id = 1");
    long snapshot = mirror.assertMirrored().target("public.t").currentSnapshot().snapshotId();

    new TargetCompactor(mirror.lake(), null, Limits.USUAL)
        .compact(table, applied, Compaction.ERASE);

    assertThat(mirror.target("public.t").currentSnapshot().snapshotId()).isEqualTo(snapshot);
  }

  private List<String> obstacles() {
    return Erasure.obstacles(mirror.lake(), mirror.batch(), mirror.lake().latestRound());
  }

  private static long snapshots(Table table) {
    return StreamSupport.stream(table.snapshots().spliterator(), false).count();
  }
}
