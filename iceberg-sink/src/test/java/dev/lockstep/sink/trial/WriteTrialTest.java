package dev.lockstep.sink.trial;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.core.state.NameLimits;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.lake.LocalFileIO;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WriteTrialTest {
  @TempDir Path folder;

  /** Renames nothing. */
  public static final class NoRenames extends JdbcCatalog {
    @Override
    public void renameTable(TableIdentifier from, TableIdentifier to) {
      throw new ForbiddenException("no renames with the token hunter2");
    }
  }

  /** Renames within a namespace only, and to names in ASCII. */
  public static final class NarrowNames extends JdbcCatalog {
    @Override
    public void renameTable(TableIdentifier from, TableIdentifier to) {
      if (!from.namespace().equals(to.namespace()) || !to.name().matches("\\w+")) {
        throw new IllegalStateException("not like that");
      }
      super.renameTable(from, to);
    }
  }

  /** Is overloaded when a table is to leave its namespace. */
  public static final class Overloaded extends JdbcCatalog {
    @Override
    public void renameTable(TableIdentifier from, TableIdentifier to) {
      if (!from.namespace().equals(to.namespace())) {
        throw new ServiceUnavailableException("busy");
      }
      super.renameTable(from, to);
    }
  }

  /** Drops tables, but purges none. */
  public static final class NoPurges extends JdbcCatalog {
    @Override
    public boolean dropTable(TableIdentifier table, boolean purge) {
      if (purge) {
        throw new ForbiddenException("no purging");
      }
      return super.dropTable(table, false);
    }
  }

  /** Skips deletes and says nothing. */
  public static final class NoDeletes extends LocalFileIO {
    private static final long serialVersionUID = 1L;

    @Override
    public void deleteFile(String location) {}
  }

  @Test
  void leavesAMirrorAsItWas() throws IOException {
    try (Lake lake = open(Map.of())) {
      lake.findOrCreate(lake.parkedId(1), new Schema(), lake.ownership(1));
      long before = files();
      assertThat(WriteTrial.run(lake, 3, true))
          .isEqualTo(new WriteTrial.Result(Optional.empty(), Set.of()));
      assertThat(lake.catalog().listTables(lake.namespace())).containsExactly(lake.parkedId(1));
      assertThat(files()).isEqualTo(before);
    }
  }

  @Test
  void namesARefusalWithoutItsSecretAndCleansUp() throws IOException {
    try (Lake lake = open(Map.of("catalog-impl", NoRenames.class.getName(), "token", "hunter2"))) {
      assertThat(WriteTrial.run(lake, 2, false).refusal().orElseThrow().message())
          .contains("cannot rename a table", "no renames")
          .doesNotContain("hunter2");
      assertLeftNothing(lake);
    }
  }

  @Test
  void findsTheLimitsOfNames() throws IOException {
    try (Lake lake = open(Map.of("catalog-impl", NarrowNames.class.getName()))) {
      assertThat(WriteTrial.run(lake, 2, false))
          .isEqualTo(new WriteTrial.Result(Optional.empty(), Set.of(Lack.MOVES, Lack.UNICODE)));
      assertLeftNothing(lake);
      assertThat(NameTrial.run(lake)).isEqualTo(new NameLimits(true, true));
    }
  }

  @Test
  void takesNoOutageForALimit() {
    try (Lake lake = open(Map.of("catalog-impl", Overloaded.class.getName()))) {
      assertThatThrownBy(() -> NameTrial.run(lake)).hasMessage("busy");
    }
  }

  @Test
  void deletesTheFilesItselfWhereTheCatalogRefusesPurging() throws IOException {
    try (Lake lake = open(Map.of("catalog-impl", NoPurges.class.getName()))) {
      assertThat(WriteTrial.run(lake, 2, true).refusal()).isEmpty();
      assertLeftNothing(lake);
    }
  }

  @Test
  void noticesADeleteThatIsSkipped() {
    try (Lake lake = open(Map.of("io-impl", NoDeletes.class.getName()))) {
      assertThat(WriteTrial.run(lake, 2, false).refusal().orElseThrow().message())
          .startsWith("cannot delete a file in")
          .endsWith("the file is still there");
    }
  }

  @Test
  void refusesErasureWhereTheCatalogForbidsDeleting() {
    try (Lake lake = open(Map.of("table-override.gc.enabled", "false"))) {
      assertThat(WriteTrial.run(lake, 2, false))
          .isEqualTo(new WriteTrial.Result(Optional.empty(), Set.of(Lack.CLEANING)));
      assertThat(WriteTrial.run(lake, 2, true).refusal().orElseThrow().message())
          .contains("gc.enabled");
    }
  }

  private void assertLeftNothing(Lake lake) throws IOException {
    assertThat(((JdbcCatalog) lake.catalog()).listNamespaces()).isEmpty();
    assertThat(files()).as("the catalog's own").isOne();
  }

  private Lake open(Map<String, String> more) {
    Map<String, String> catalog = new HashMap<>(more);
    catalog.putIfAbsent("catalog-impl", JdbcCatalog.class.getName());
    catalog.put("uri", "jdbc:sqlite:" + folder.resolve("catalog.db"));
    catalog.put("jdbc.schema-version", "V1");
    catalog.put("warehouse", LocalFileIO.location(folder));
    return Lake.open(new LakeSettings("shop", "", null, catalog, "lockstep"));
  }

  private long files() throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      return all.filter(Files::isRegularFile).count();
    }
  }
}
