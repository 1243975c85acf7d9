package dev.lockstep.job;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.core.state.TableStatus;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.targets.TargetFiles;
import dev.lockstep.sink.upkeep.Upkeep;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.view.BaseView;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One table's trouble stays its own, and a resync mends what it has lost. */
@Tag("faults")
class DamageTest extends MirrorSuite {
  /** The embedded catalog, which refuses to rename the tables that a test picks. */
  public static final class StubbornCatalog extends JdbcCatalog {
    static volatile Predicate<TableIdentifier> refuses = table -> false;

    @Override
    public void renameTable(TableIdentifier from, TableIdentifier to) {
      if (refuses.test(from)) {
        throw new ForbiddenException("no right to rename %s", from);
      }
      super.renameTable(from, to);
    }
  }

  @AfterEach
  void mendCatalog() {
    StubbornCatalog.refuses = table -> false;
  }

  @Test
  void resyncMendsTargetsThatLostFilesAndKeepsWhatCanBeRead() throws IOException {
    List<String> names = List.of("whole", "data", "deletes", "list", "manifest", "cut", "log");
    create(names);
    mirror.sync();
    Map<String, UUID> uuids = each(names, Table::uuid);
    Map<String, Long> first = each(names, table -> table.currentSnapshot().snapshotId());
    names.forEach(name -> mirror.execute("UPDATE " + name + " SET n = 1 WHERE id = 1"));
    mirror.sync().execute("UPDATE log SET n = 2").sync(Goal.CAPTURE);

    delete(new TargetFiles(target("data")).all().get(0).data().location());
    delete(
        target("deletes")
            .currentSnapshot()
            .addedDeleteFiles(new LocalFileIO())
            .iterator()
            .next()
            .location());
    delete(target("list").currentSnapshot().manifestListLocation());
    delete(firstManifest("manifest"));
    cutShort(firstManifest("cut"));
    Table changelog = mirror.lake().find(mirror.lake().changelogId(id("log"))).orElseThrow();
    for (DataFile file : Changelogs.files(changelog, 0, Long.MAX_VALUE)) {
      delete(file.location());
    }
    CatchUp.resync(mirror.config(), names.stream().map(this::id).collect(Collectors.toSet()));

    assertThat(mirror.lake().latestRound().failures()).isEmpty();
    names.forEach(name -> mirror.execute("DELETE FROM " + name + " WHERE id = 2"));
    mirror
        .expectCopies(
            "public.whole",
            "public.data",
            "public.deletes",
            "public.list",
            "public.manifest",
            "public.cut",
            "public.log")
        .assertMirrored();
    assertThat(each(names, Table::uuid)).isEqualTo(uuids);
    for (String name : List.of("whole", "list")) {
      assertThat(target(name).snapshot(requireNonNull(first.get(name)))).isNotNull();
    }
    assertThat(target("whole").history().get(0).snapshotId()).isEqualTo(first.get("whole"));
    Upkeep upkeep = new Upkeep(mirror.lake(), mirror.config().resolve().lifetimes());
    names.forEach(name -> upkeep.target(id(name), true));
  }

  @Test
  void addsNothingToAManifestListThatIsCutShort() throws IOException {
    create(List.of("a"));
    mirror.start().assertMirrored().stop();
    cutShort(target("a").currentSnapshot().manifestListLocation());

    mirror.execute("INSERT INTO a VALUES (10, 0)").expectCopies("public.a").assertMirrored();
  }

  @Test
  void aTargetWithoutMetadataWaitsForTheFileOrForAResync() throws IOException {
    create(List.of("a", "b", "c", "d"));
    mirror.sync();
    UUID uuid = target("a").uuid();
    Path lost = LocalFileIO.path(metadata("a"));
    Path aside = Files.move(lost, folder.resolve("aside"));
    delete(metadata("b"));
    delete(metadata("d"));
    delete(viewMetadata("c"));

    mirror
        .execute(
            "UPDATE a SET n = 1; UPDATE c SET n = 1; ALTER TABLE b RENAME TO e",
            "DROP TABLE d; CREATE TABLE d AS SELECT 1 AS n")
        .start();
    awaitReason("a", "lockstep resync");
    awaitReason("e", "lockstep resync");
    TestMirror.waitFor(() -> mirror.rows("public.c").contains("1|1"));
    Files.move(aside, lost);
    CatchUp.resync(mirror.config(), Set.of(id("e")));

    mirror.expectCopies("public.e").assertMirrored();
    assertThat(target("a").uuid()).isEqualTo(uuid);
    assertThat(mirror.copies("public.a")).isEqualTo(1);
    assertThat(LocalFileIO.path(viewMetadata("c"))).exists();
  }

  @Test
  void aRefusedRenameHoldsUpOnlyTheTablesThatNeedIt() {
    create(List.of("a", "b", "c"));
    mirror
        .set(
            "lake",
            FaultyCatalog.config(folder)
                .replace(FaultyCatalog.class.getName(), StubbornCatalog.class.getName()))
        .start()
        .assertMirrored();
    UUID uuid = target("a").uuid();
    StubbornCatalog.refuses = table -> table.name().equals("a");

    mirror.execute("ALTER TABLE a RENAME TO z; ALTER TABLE b RENAME TO a");
    awaitReason("z", "no right to rename");
    awaitReason("a", "has yet to give up");
    mirror.execute("UPDATE c SET n = 1");
    TestMirror.waitFor(() -> mirror.rows("public.c").contains("1|1"));
    mendCatalog();

    mirror.assertMirrored();
    assertThat(target("z").uuid()).isEqualTo(uuid);
  }

  @Test
  void runningOutOfMemoryIsTheFailureOfOneTable() {
    create(List.of("a"));
    mirror.start().assertMirrored();
    long before = mirror.lake().latestRound().number();
    Failpoint.TARGET_WRITTEN.arm(
        () -> {
          throw new OutOfMemoryError("Java heap space");
        });

    mirror.execute("UPDATE a SET n = 1").assertMirrored();

    assertThat(
            LongStream.rangeClosed(before, mirror.lake().latestRound().number())
                .mapToObj(round -> mirror.lake().rounds().get(round).orElseThrow())
                .flatMap(round -> round.failures().values().stream()))
        .anyMatch(reason -> reason.contains("memory"));
    assertThat(mirror.copies("public.a")).isEqualTo(1);
  }

  private void create(List<String> names) {
    for (String name : names) {
      mirror.execute(
          "CREATE TABLE %s (id int PRIMARY KEY, n int); INSERT INTO %1$s SELECT generate_series(1, 9), 0"
              .formatted(name));
    }
  }

  private void awaitReason(String name, String words) {
    TestMirror.waitFor(
        () ->
            mirror.tables().stream()
                .filter(status -> status.table().name().toString().equals("public." + name))
                .filter(status -> status.state() == TableStatus.State.NEEDS_COPY)
                .anyMatch(status -> String.valueOf(status.reason()).contains(words)));
  }

  private <T> Map<String, T> each(List<String> names, Function<Table, T> property) {
    return names.stream()
        .collect(Collectors.toMap(name -> name, name -> property.apply(target(name))));
  }

  private int id(String name) {
    return mirror.table("public." + name).table().id();
  }

  private Table target(String name) {
    return mirror.target("public." + name);
  }

  private String firstManifest(String name) {
    return target(name).currentSnapshot().dataManifests(new LocalFileIO()).get(0).path();
  }

  private String metadata(String name) {
    return ((HasTableOperations) target(name)).operations().current().metadataFileLocation();
  }

  private String viewMetadata(String name) {
    TableIdentifier view = mirror.table("public." + name).table().name().liveView();
    return ((BaseView) mirror.lake().views().orElseThrow().loadView(view))
        .operations()
        .current()
        .metadataFileLocation();
  }

  private static void delete(String location) throws IOException {
    Files.delete(LocalFileIO.path(location));
  }

  private static void cutShort(String location) throws IOException {
    Path file = LocalFileIO.path(location);
    byte[] whole = Files.readAllBytes(file);
    Files.write(file, Arrays.copyOf(whole, whole.length - 30));
  }
}
