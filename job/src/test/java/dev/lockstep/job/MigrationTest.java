package dev.lockstep.job;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.core.json.StoredFormat;
import dev.lockstep.core.state.Note;
import dev.lockstep.mirror.note.Notes;
import dev.lockstep.sink.copy.CopyProgress;
import dev.lockstep.sink.copy.StagedCopy;
import dev.lockstep.sink.document.DocumentTable;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.migration.Migration;
import dev.lockstep.sink.targets.TargetFiles;
import dev.lockstep.sink.upkeep.Leases;
import dev.lockstep.testkit.ReleasedSamples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A lake of layout 1 becomes one of layout 2, wherever that is cut short. */
class MigrationTest extends MirrorSuite {
  private static final class Kill extends Error {
    private static final long serialVersionUID = 1L;
  }

  private static final Map<String, String> SAMPLES =
      Map.of(
          "leases/branch-dev", "lease",
          "copies/first", "staged-copy",
          "progress/9", "progress",
          "unerased/1", "unerased");

  @AfterEach
  void mendCatalog() {
    FaultyCatalog.fate = table -> FaultyCatalog.Fate.LANDS;
  }

  @Test
  void isKilledAtEachCommitAndThenEndsWithEverythingWhole() throws IOException {
    mirror
        .set("lake", FaultyCatalog.config(folder))
        .execute("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE gone AS SELECT 1 AS id")
        .sync()
        .execute("INSERT INTO t VALUES (1); DROP TABLE gone")
        .sync();
    int kills = 0;
    for (boolean killed = true; killed; kills++) {
      rewind();
      killed = migrateAndKillAt(kills);
      try (Lake lake = open()) {
        assertDocumentsAreWhole(lake);
        new DocumentTable(lake).migrate();
        assertDocumentsAreWhole(lake);
        assertThat(Migration.isPending(lake)).isFalse();
        assertThat(root().resolve("branches")).doesNotExist();
      }
    }

    assertThat(kills).as("one run for each commit, and one that ends").isEqualTo(5);
    mirror.execute("INSERT INTO t VALUES (2)").assertMirrored();
    assertThat(mirror.reloads("public.t")).isOne();
    assertThat(new TargetFiles(mirror.lake().load(mirror.lake().parkedId(2))).all()).hasSize(1);
  }

  @Test
  void aNoteThatIsStillInTheWalTakesEffectAfterIt() throws IOException, SQLException {
    mirror.execute("CREATE TABLE t AS SELECT 1 AS id").sync();
    try (Connection source = mirror.source().connect();
        Lake lake = open()) {
      new Notes(mirror.config().resolve(), lake).post(source, new Note.Resync(Set.of(1)));
      var note =
          new Documents<>(lake, Documents.NOTES, Note.class).byKey().entrySet().iterator().next();
      rewind();
      write("notes/" + note.getKey(), StoredFormat.of(Note.class).write(note.getValue()));
    }

    mirror.expectCopies("public.t").assertMirrored();

    assertThat(mirror.copies("public.t")).isEqualTo(2);
    assertThat(mirror.lake().batches().properties()).containsEntry("lockstep.layout", "2");
  }

  @Test
  @Tag("faults")
  void theFilesOfAFirstCopyThatWasNeverInstalledArePurged() throws IOException {
    mirror.execute("CREATE TABLE gone (id int)").sync().execute("DROP TABLE gone").sync();
    mirror.set("retention", "1s").set("query-age", "1s").start();
    Path left = root().resolve("table_1/data/lockstep-left.parquet");
    TestMirror.waitFor(() -> Files.notExists(root().resolve("table_1")));
    mirror.stop();
    rewind();
    Files.createDirectories(left.getParent());
    Files.createFile(left);

    mirror.start();

    TestMirror.waitFor(() -> Files.notExists(left));
  }

  @Test
  void noCommandMigratesUnderAJobThatIsRunning() {
    mirror.execute("CREATE TABLE t (id int)").start().assertMirrored();
    mirror.lake().batches().changeProperties(edit -> edit.setProperty("lockstep.layout", 1));

    assertThatThrownBy(() -> CatchUp.resync(mirror.config(), Set.of(1)))
        .hasMessageContaining("an older Lockstep is running");
  }

  private boolean migrateAndKillAt(int commit) {
    AtomicInteger commits = new AtomicInteger();
    FaultyCatalog.fate =
        table -> {
          if (commits.getAndIncrement() == commit) {
            throw new Kill();
          }
          return FaultyCatalog.Fate.LANDS;
        };
    try (Lake lake = open()) {
      new DocumentTable(lake).migrate();
      return false;
    } catch (Kill e) {
      return true;
    } finally {
      mendCatalog();
    }
  }

  private static void assertDocumentsAreWhole(Lake lake) {
    assertThat(new Leases(lake).all()).isEqualTo(Map.of("branch-dev", 4L));
    assertThat(StagedCopy.in(lake).get("first").orElseThrow().files()).containsOnlyKeys(16392L);
    assertThat(CopyProgress.in(lake).get(9)).isPresent();
    assertThat(new Documents<>(lake, Documents.BRANCHES, String.class).byKey())
        .isEqualTo(Map.of("dev", "second"));
  }

  /** Puts side files in the place of the table of documents. */
  private void rewind() throws IOException {
    try (Lake lake = open()) {
      lake.drop(lake.documents().id(), true);
      lake.batches().changeProperties(edit -> edit.setProperty("lockstep.layout", 1));
    }
    for (Map.Entry<String, String> sample : SAMPLES.entrySet()) {
      write(sample.getKey(), ReleasedSamples.json(sample.getValue()));
    }
    write("branches/dev.000000000009", "\"first\"");
    write("branches/dev.000000000010", "\"second\"");
    write("branches/dev.000000000011", "\"to");
  }

  private void write(String name, String json) throws IOException {
    Path file = root().resolve(name + ".json");
    Files.createDirectories(file.getParent());
    Files.writeString(file, json);
  }

  private Path root() {
    LakeSettings settings = mirror.config().resolve().lake();
    return requireNonNullElse(settings.path(), folder).resolve(settings.ownNamespace());
  }

  private Lake open() {
    return Lake.open(mirror.config().resolve().lake());
  }
}
