package dev.lockstep.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.testkit.TestDatabase;
import dev.lockstep.testkit.TestPostgres;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;

/** The archive's launcher and a Flink cluster find the optional jars where the manual puts them. */
class OptionalJarsTest {
  @Test
  void launcherNamesAMissingJarAndLoadsItFromUsrlib() throws IOException {
    Path home = unpackArchive();
    Map<String, Map<String, String>> catalogs =
        Map.of(
            "azure", Map.of("type", "jdbc", "warehouse", "wasbs://lake@localhost/warehouse"),
            "gcs", Map.of("type", "jdbc", "warehouse", "gs://lake/warehouse"),
            "hive", HiveMetastore.shared().catalog(Parts.newFolder("hive-warehouse")));
    try (TestDatabase source = TestPostgres.shared().newDatabase()) {
      for (String name : catalogs.keySet()) {
        Program status = launch(home, source, catalogs.get(name), "status");
        assertThat(status.exitCode()).as(status::output).isEqualTo(2);
        assertThat(status.output()).contains("lockstep-" + name + ".jar is not", "usrlib");
      }

      for (Path jar : FlinkCluster.OPTIONAL_JARS) {
        Files.createSymbolicLink(home.resolve("usrlib").resolve(jar.getFileName()), jar);
      }
      launch(home, source, catalogs.get("hive"), "check", "--write").finish();
    }
  }

  @Test
  void sessionClusterMirrorsIntoHiveAndAzure() throws Exception {
    Map<String, String> settings = Map.of("taskmanager.numberOfTaskSlots", "8");
    try (TestDatabase source = TestPostgres.shared().newDatabase();
        Azurite azurite = new Azurite();
        FlinkCluster cluster = new FlinkCluster(settings, Map.of())) {
      source.execute("CREATE TABLE orders AS SELECT 1 AS id");
      List<LakeSettings> lakes =
          List.of(
              lake("in_hive", HiveMetastore.shared().catalog(Parts.newFolder("hive-warehouse"))),
              lake("in_azure", azurite.catalog()));
      cluster.startTaskManager("only");
      cluster.startSession();
      for (LakeSettings lake : lakes) {
        List<Object> arguments = new ArrayList<>(List.of("run", "--detached"));
        FlinkCluster.OPTIONAL_JARS.forEach(
            jar -> arguments.addAll(List.of("--classpath", jar.toUri())));
        arguments.addAll(
            List.of(FlinkCluster.JOB_JAR, "-c", CatalogContract.command(source, lake).config()));
        cluster.flink(arguments.toArray()).finish();
      }

      for (LakeSettings lake : lakes) {
        try (Lake opened = Lake.open(lake)) {
          TableIdentifier orders = TableIdentifier.of(lake.prefix() + "public", "orders");
          cluster.awaitThat(
              "the copy in " + lake,
              () ->
                  opened
                      .find(orders)
                      .map(Table::currentSnapshot)
                      .filter(snapshot -> "1".equals(snapshot.summary().get("total-records")))
                      .isPresent());
        }
      }
      assertThat(cluster.everythingWritten()).doesNotContain(Azurite.KEY);
    }
  }

  private static LakeSettings lake(String mirror, Map<String, String> catalog) {
    return new LakeSettings(mirror, mirror + "_", null, catalog, "lockstep");
  }

  private static Program launch(
      Path home, TestDatabase source, Map<String, String> catalog, String... words)
      throws IOException {
    List<Object> command = new ArrayList<>(List.of(home.resolve("bin/lockstep")));
    command.addAll(List.of(words));
    command.addAll(
        List.of("-c", CatalogContract.command(source, lake("launched", catalog)).config()));
    return new Program("launcher", Map.of(), command);
  }

  private static Path unpackArchive() throws IOException {
    Path home = Parts.newFolder("archive");
    try (DirectoryStream<Path> archives =
        Files.newDirectoryStream(Parts.PROJECT.resolve("cli/target"), "lockstep-*.tar.gz")) {
      Path archive = archives.iterator().next();
      new Program(
              "tar", Map.of(), List.of("tar", "-xzf", archive, "-C", home, "--strip-components=1"))
          .finish();
    }
    return home;
  }
}
