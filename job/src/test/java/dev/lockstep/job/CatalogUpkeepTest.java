package dev.lockstep.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.upkeep.Upkeep;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.util.SnapshotUtil;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A lake that is handed over to its catalog's upkeep. */
@Tag("faults")
class CatalogUpkeepTest extends MirrorSuite {
  @Test
  void losesItsTagsAndNoFileAndItsViewsFollowTheCatalogsCommits() {
    mirror
        .set("query-age", "1s")
        .set("retention", "1s")
        .execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (0)")
        .sync();
    assertThat(mirror.target("public.t").refs()).hasSizeGreaterThan(1);

    mirror.set("lake", "{upkeep: catalog}").start();
    TestMirror.waitFor(
        () ->
            mirror.target("public.t").refs().size() == 1
                && mirror.lake().internalTables().stream()
                    .noneMatch(
                        id ->
                            mirror
                                .lake()
                                .load(id)
                                .properties()
                                .containsKey(
                                    TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED)));
    List<Path> before =
        LakeFiles.all(folder).stream()
            .filter(file -> file.toString().contains("/lockstep_"))
            .toList();
    for (int id = 1; id <= 25; id++) {
      mirror.execute("INSERT INTO t VALUES (" + id + ")").settle();
    }
    Table changelog = mirror.lake().load(mirror.lake().changelogId(1));
    TestMirror.waitFor(
        () -> {
          changelog.refresh();
          return Changelogs.trimmedUpTo(changelog) > 0 && changelog.history().size() == 1;
        });

    Table target = mirror.assertMirrored().target("public.t");
    assertThat(before).isNotEmpty().allMatch(Files::exists);
    assertThat(target.refs()).containsOnlyKeys("main");
    assertThat(target.snapshots()).hasSizeGreaterThan(25);

    target.rewriteManifests().clusterBy(file -> 0).commit();
    long compacted = target.currentSnapshot().snapshotId();
    // The view's snapshot is one that says where it stands, which the catalog's does not.
    TestMirror.waitFor(
        () -> {
          long named = mirror.table("public.t").applied().snapshotId();
          return SnapshotUtil.isParentAncestorOf(mirror.target("public.t"), named, compacted);
        });
  }

  @Test
  void trimsNoChangeThatAnotherToolHasMergedWithTheMarker() {
    mirror
        .set("query-age", "1s")
        .set("retention", "1s")
        .execute("CREATE TABLE t (id int PRIMARY KEY)")
        .start()
        .assertMirrored();
    Lake lake = mirror.lake();
    TestMirror.waitFor(() -> Changelogs.trimmedUpTo(lake.load(lake.changelogId(1))) > 0);
    mirror
        .stop()
        .execute("INSERT INTO t VALUES (1)")
        .sync()
        .execute("INSERT INTO t VALUES (2)")
        .sync(Goal.CAPTURE);
    Table changelog = lake.load(lake.changelogId(1));
    List<DataFile> files = Changelogs.files(changelog, Long.MIN_VALUE, Long.MAX_VALUE);
    assertThat(files).as("the marker, an applied change and an unapplied one").hasSize(3);
    List<StructLike> rows = new ArrayList<>();
    RewriteFiles rewrite =
        changelog.newRewrite().validateFromSnapshot(changelog.currentSnapshot().snapshotId());
    for (DataFile file : List.of(files.get(0), files.get(2))) {
      ParquetFiles.read(changelog.io(), file, changelog.schema(), rows::add);
      rewrite.deleteFile(file);
    }
    rewrite.addFile(ParquetFiles.write(changelog, rows)).commit();

    TestMirror.waitFor(
        () -> {
          Upkeep upkeep = new Upkeep(lake, mirror.config().resolve().lifetimes());
          upkeep.target(1, false);
          upkeep.changelog(1);
          return Changelogs.trimmedUpTo(lake.load(lake.changelogId(1)))
              >= mirror.table("public.t").applied().mark().batch();
        });

    assertThat(
            Changelogs.files(
                lake.load(lake.changelogId(1)),
                mirror.table("public.t").applied().mark().batch(),
                Long.MAX_VALUE))
        .hasSize(1);
  }
}
