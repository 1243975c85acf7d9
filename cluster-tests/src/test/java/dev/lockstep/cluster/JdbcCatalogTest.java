package dev.lockstep.cluster;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.error.LockstepException;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.testkit.TestDatabase;
import dev.lockstep.testkit.TestPostgres;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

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
