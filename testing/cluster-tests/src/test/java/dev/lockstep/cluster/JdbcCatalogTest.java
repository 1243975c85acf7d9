package dev.lockstep.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.job.Goal;
import dev.lockstep.sink.copy.CopyProgress;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.testkit.TestDatabase;
import dev.lockstep.testkit.TestPostgres;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class JdbcCatalogTest extends S3CatalogContract {
  private final TestDatabase database = TestPostgres.shared().newDatabase();
  private final Map<String, String> warehouse = S3Server.shared().newWarehouse();

  @Override
  Map<String, String> catalog() {
    Map<String, String> properties = new HashMap<>(warehouse);
    properties.putAll(
        Map.of(
            "type",
            "jdbc",
            "uri",
            database.jdbcUrl(),
            "jdbc.user",
            database.server().user(),
            "jdbc.password",
            database.server().password()));
    return properties;
  }

  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void rightsInS3ThatTheManualListsAreEnough() throws IOException {
    LakeSettings writer =
        allowedTo(
            S3Server.LIST,
            "s3:GetObject",
            "s3:PutObject",
            "s3:DeleteObject",
            "s3:AbortMultipartUpload");
    LakeSettings reader = allowedTo(S3Server.LIST, "s3:GetObject");
    try (TestDatabase source = TestPostgres.shared().newDatabase();
        Lake reading = Lake.open(reader);
        Lake writing = Lake.open(writer)) {
      source.execute("CREATE TABLE orders AS SELECT 1234 AS id");
      sync(command(source, writer), Goal.SYNC);

      assertThat(command(source, reader).run("query", "SELECT 'id ' || id FROM public_live.orders"))
          .contains("id 1234");
      assertThat(command(source, reader).run("status")).contains("orders", "live");
      assertThat(
              writing.views().orElseThrow().viewExists(TableIdentifier.of("public_live", "orders")))
          .isTrue();
      assertThatThrownBy(() -> CopyProgress.in(reading).put(1, new CopyProgress(1, 1, 1, 1, null)))
          .hasMessageContaining("Access Denied");
      writing.destroy();
      assertThat(files()).noneMatch(file -> file.contains("/lockstep_narrow/"));
    }
  }

  private LakeSettings allowedTo(String... actions) {
    Map<String, String> properties = catalog();
    properties.putAll(
        S3Server.shared()
            .credentialsFor(
                warehouse.get("warehouse") + "/lockstep_narrow",
                Instant.now().plus(Duration.ofMinutes(10)),
                actions));
    return new LakeSettings("narrow", "", null, properties, "lockstep");
  }

  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void commandsWorkOnTwoMirrorsOfOneSource() throws IOException {
    try (TestDatabase source = TestPostgres.shared().newDatabase()) {
      source.execute(
          "CREATE TABLE orders (id int PRIMARY KEY, total int); INSERT INTO orders VALUES (1, 1), (2, 2)");
      Command north = command(source, settings("north", "north_"));
      Command south = command(source, settings("south", "south_"));
      sync(north, Goal.SYNC);
      sync(south, Goal.SYNC);
      source.execute("UPDATE orders SET total = 1000 WHERE id = 1");
      sync(north, Goal.CAPTURE);

      String total = "SELECT 'total ' || sum(total) FROM ";
      assertThat(north.run("query", total + "north_public_live.orders")).contains("total 1002");
      assertThat(south.run("query", total + "south_public.orders")).contains("total 3");
      north.run("verify");
    }
  }

  @Test
  void wrongPasswordIsExplainedAndNotShown() {
    Map<String, String> properties = catalog();
    properties.put("jdbc.password", "not-the-password");

    assertThatThrownBy(
            () -> Lake.exists(new LakeSettings("shop", "", null, properties, "lockstep")))
        .isInstanceOf(LockstepException.class)
        .hasMessageContaining("password authentication failed")
        .hasMessageNotContaining("not-the-password");
  }
}
