package dev.lockstep.cluster;

import dev.lockstep.testkit.TestDatabase;
import dev.lockstep.testkit.TestPostgres;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One Hive Metastore on loopback for all tests, with its tables in PostgreSQL. */
final class HiveMetastore {
  private static final String SCHEMA =
      "scripts/metastore/upgrade/postgres/hive-schema-4.0.0.postgres.sql";

  private static @Nullable HiveMetastore shared;

  private final int port = Parts.freePort();

  private HiveMetastore() throws IOException {
    Path home = Parts.installed("hive");
    TestDatabase database = TestPostgres.shared().newDatabase();
    database.execute(Files.readString(home.resolve(SCHEMA)));
    Program server =
        new Program(
            "hive",
            Map.of(),
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java"),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Dmetastore.thrift.bind.host=" + Parts.LOOPBACK,
                "-Dmetastore.thrift.port=" + port,
                "-Dmetastore.warehouse.dir=" + Parts.newFolder("hive-default").toUri(),
                // The manual asks for this: the metastore compares columns by their position.
                "-Dmetastore.disallow.incompatible.col.type.changes=false",
                "-Djavax.jdo.option.ConnectionDriverName=org.postgresql.Driver",
                "-Djavax.jdo.option.ConnectionURL=" + database.jdbcUrl(),
                "-Djavax.jdo.option.ConnectionUserName=" + database.server().user(),
                "-Djavax.jdo.option.ConnectionPassword=" + database.server().password(),
                "-Dmetastore.log.dir=" + Parts.newFolder("hive-log"),
                "-cp",
                home.resolve("conf") + ":" + Parts.installed("hive-libraries") + "/*",
                "org.apache.hadoop.hive.metastore.HiveMetaStore"));
    server.awaitThat(
        "the metastore to listen",
        () -> {
          new Socket(Parts.LOOPBACK, port).close();
          return true;
        });
  }

  static synchronized HiveMetastore shared() throws IOException {
    if (shared == null) {
      shared = new HiveMetastore();
    }
    return shared;
  }

  /** The properties of {@code lake.catalog}. The metastore makes folders in the warehouse too. */
  Map<String, String> catalog(Path warehouse) {
    return Map.of(
        "type", "hive",
        "uri", "thrift://" + Parts.LOOPBACK + ":" + port,
        "warehouse", "file:" + warehouse);
  }
}
