package dev.lockstep.sink.lake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.state.Round;
import dev.lockstep.sink.copy.CopyProgress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Where a lake keeps its files, and what happens when its folder is somewhere else. */
class LakeLocationTest {
  /** Puts each table at the warehouse's text followed by a random name, as some services do. */
  public static final class FlatCatalog extends JdbcCatalog {
    @Override
    protected String defaultWarehouseLocation(TableIdentifier table) {
      return properties().get("warehouse") + UUID.randomUUID();
    }
  }

  /** Fails once to drop each table. */
  public static final class Reluctant extends JdbcCatalog {
    private final Set<TableIdentifier> asked = new HashSet<>();

    @Override
    public boolean dropTable(TableIdentifier table, boolean purge) {
      if (asked.add(table)) {
        throw new IllegalStateException("not now");
      }
      return super.dropTable(table, purge);
    }
  }

  @TempDir Path folder;

  @Test
  void aRemovalThatWasCutShortGoesOn() {
    Map<String, String> catalog =
        Map.of(
            "catalog-impl",
            Reluctant.class.getName(),
            "uri",
            "jdbc:sqlite:" + folder.resolve("catalog.db"),
            "warehouse",
            LocalFileIO.location(folder),
            "jdbc.schema-version",
            "V1");
    LakeSettings settings = new LakeSettings("m", "", null, catalog, "lockstep");
    try (Lake lake = Lake.open(settings)) {
      lake.rounds().append(Round.NONE, 0);
      lake.batches().table();
      assertThatThrownBy(lake::destroy).hasMessage("not now");
    }
    try (Lake lake = Lake.open(settings)) {
      assertThatThrownBy(lake::destroy).hasMessage("not now");
    }
  }

  @Test
  void worksWhereEachTableHasABucket() {
    try (Lake lake = Lake.open(flat("m", "s3://table-"))) {
      CopyProgress progress = new CopyProgress(1, 2, 3, 4, null);
      CopyProgress.in(lake).put(1, progress);

      assertThat(CopyProgress.in(lake).get(1)).contains(progress);
      assertThat(lake.ownFolder()).isEmpty();
      lake.destroy();
      assertThat(lake.catalog().tableExists(lake.batches().id())).isFalse();
    }
  }

  @Test
  void refusesACopiedOrMovedFolderAndTakesAnotherSpelling() throws IOException {
    Path original = folder.resolve("original");
    try (Lake lake = Lake.open(embedded(original))) {
      assertThat(lake.ownFolder()).contains(LocalFileIO.location(original) + "/lockstep_m");
    }
    Path copy = folder.resolve("copy");
    try (Stream<Path> tree = Files.walk(original)) {
      for (Path entry : tree.toList()) {
        Files.copy(entry, copy.resolve(original.relativize(entry)));
      }
    }

    assertThat(Lake.exists(embedded(Files.createSymbolicLink(folder.resolve("link"), original))))
        .isTrue();
    assertThat(Lake.exists(embedded(copy.resolve("../original")))).isTrue();
    assertRefused(embedded(copy), "copy of", original);
    Map<String, String> spelledOut =
        Map.of(
            "type",
            "jdbc",
            "uri",
            "jdbc:sqlite:" + copy.resolve("catalog.db"),
            "warehouse",
            copy.toUri().toString());
    assertRefused(new LakeSettings("m", "", null, spelledOut, "lockstep"), "copy of", original);

    Path moved = Files.move(original, folder.resolve("moved"));
    assertRefused(embedded(moved), "moved from", original);
    assertThat(original).doesNotExist();

    Files.createSymbolicLink(original, moved);
    assertThat(Lake.exists(embedded(moved))).isTrue();
  }

  private static void assertRefused(LakeSettings settings, String cause, Path original) {
    try (Lake lake = Lake.open(settings)) {
      assertThatThrownBy(() -> lake.batches().latest())
          .hasMessageContaining(cause + " " + original)
          .isInstanceOfSatisfying(
              LockstepException.class,
              e -> assertThat(e.kind()).isEqualTo(LockstepException.Kind.REFUSED));
      assertThatThrownBy(lake::destroy).hasMessageContaining(cause);
    }
  }

  private static LakeSettings embedded(Path path) {
    return new LakeSettings("m", "", path, Map.of(), "lockstep");
  }

  private LakeSettings flat(String mirror, String warehouse) {
    Map<String, String> catalog =
        Map.of(
            "catalog-impl",
            FlatCatalog.class.getName(),
            "io-impl",
            InMemoryFileIO.class.getName(),
            "uri",
            "jdbc:sqlite:" + folder.resolve("catalog.db"),
            "warehouse",
            warehouse);
    return new LakeSettings(mirror, "", null, catalog, "lockstep");
  }
}
