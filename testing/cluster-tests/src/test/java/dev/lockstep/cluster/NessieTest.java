package dev.lockstep.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.job.Goal;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.trial.Lack;
import dev.lockstep.testkit.EngineBuild;
import dev.lockstep.testkit.TestDatabase;
import dev.lockstep.testkit.TestPostgres;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

/**
 * A real Nessie, which picks locations and vends credentials for one table from the store's STS.
 */
class NessieTest extends S3CatalogContract {
  private final String warehouse = S3Server.shared().newBucket() + "/warehouse";
  private final int port = Parts.freePort();
  private final Program nessie;

  NessieTest() throws IOException {
    String s3 = "-Dnessie.catalog.service.s3.default-options.";
    nessie =
        new Program(
            "nessie",
            Map.of("KEYS_NAME", S3Server.ACCESS_KEY, "KEYS_SECRET", S3Server.SECRET_KEY),
            List.of(
                EngineBuild.java25().resolve("bin/java"),
                "-Xmx1g",
                "-XX:TieredStopAtLevel=1",
                "-Dquarkus.http.host=" + Parts.LOOPBACK,
                "-Dquarkus.http.port=" + port,
                "-Dquarkus.management.enabled=false",
                "-Dquarkus.management.host=" + Parts.LOOPBACK,
                "-Dquarkus.management.port=" + Parts.freePort(),
                "-Dquarkus.otel.sdk.disabled=true",
                "-Dnessie.catalog.default-warehouse=lake",
                "-Dnessie.catalog.warehouses.lake.location=" + warehouse,
                s3 + "endpoint=" + S3Server.shared().endpoint(),
                s3 + "sts-endpoint=" + S3Server.shared().endpoint(),
                s3 + "region=" + S3Server.REGION,
                s3 + "path-style-access=true",
                s3 + "request-signing-enabled=false",
                s3 + "client-iam.enabled=true",
                s3 + "client-iam.assume-role=arn:minio:iam:::role/lockstep",
                s3 + "access-key=urn:nessie-secret:quarkus:keys",
                "-jar",
                Parts.installed("nessie/nessie-quarkus-0.99.0-runner.jar")));
    nessie.awaitThat(
        "Nessie to answer", () -> Http.get(port, "/iceberg/v1/config").contains("overrides"));
  }

  @AfterAll
  void stopServer() {
    nessie.close();
  }

  @Override
  Map<String, String> catalog() {
    return Map.of(
        "type",
        "rest",
        "uri",
        "http://" + Parts.LOOPBACK + ":" + port + "/iceberg",
        "warehouse",
        warehouse,
        "view-endpoints-supported",
        "true",
        "client.region",
        S3Server.REGION,
        "s3.endpoint",
        S3Server.shared().endpoint(),
        "s3.access-key-id",
        "nobody",
        "s3.secret-access-key",
        "opens-nothing");
  }

  @Override
  Set<Lack> lacks() {
    return Set.of(Lack.CLEANING, Lack.HISTORY);
  }

  @Override
  int format() {
    return 2;
  }

  @Override
  boolean registersTables() {
    return false;
  }

  @Test
  void refusesErasureBeforeItMakesASlot() throws IOException {
    try (TestDatabase source = TestPostgres.shared().newDatabase()) {
      Command mirror = command(source, settings("erasing", ""), Map.of("erase-within", "30d"));

      assertThatThrownBy(() -> sync(mirror, Goal.SYNC)).hasMessageContaining("gc.enabled");
      assertThat(
              source.queryLong(
                  "SELECT count(*) FROM pg_replication_slots WHERE database = current_database()"))
          .isZero();
    }
  }

  @Test
  void queryAnswersBetweenAnApplyAndItsRound() throws IOException {
    try (TestDatabase source = TestPostgres.shared().newDatabase()) {
      source.execute("CREATE TABLE t AS SELECT 1 AS n");
      Lake lake = open(settings("between", "between_"));
      Command mirror = command(source, lake.settings());
      sync(mirror, Goal.SYNC);
      source.execute("INSERT INTO t VALUES (1)");
      List<String> answers = new CopyOnWriteArrayList<>();
      Failpoint.TARGET_COMMITTED.arm(
          () -> answers.addAll(query(lake, "SELECT sum(n) FROM between_public_live.t")));

      sync(mirror, Goal.SYNC);

      assertThat(answers).containsExactly("2");
    }
  }
}
