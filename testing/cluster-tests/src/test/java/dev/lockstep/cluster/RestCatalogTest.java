package dev.lockstep.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.Goal;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.trial.Lack;
import dev.lockstep.sink.trial.WriteTrial;
import dev.lockstep.testkit.TestDatabase;
import dev.lockstep.testkit.TestPostgres;
import org.apache.iceberg.rest.Endpoint;
import org.junit.jupiter.api.Test;

class RestCatalogTest extends ReferenceServerContract {
  RestCatalogTest() throws Exception {
    super(new RestCatalogServer());
  }

  @Test
  void aTableGoesOnWhereNoViewCanBeCreated() throws Exception {
    Manner loadsViewsOnly =
        new Manner() {
          @Override
          public boolean offers(Endpoint endpoint) {
            return !endpoint.equals(Endpoint.V1_CREATE_VIEW);
          }
        };
    try (RestCatalogServer plain = new RestCatalogServer(loadsViewsOnly);
        Lake lake = Lake.open(new LakeSettings("shop", "", null, plain.properties(), "lockstep"));
        TestDatabase source = TestPostgres.shared().newDatabase()) {
      source.execute("CREATE TABLE orders AS SELECT 1 AS id");
      sync(command(source, lake.settings()), Goal.SYNC);

      assertThat(query(lake, "SELECT id FROM public_live.orders")).containsExactly("1");
      assertThat(lake.latestRound().failures()).isEmpty();
      assertThat(WriteTrial.run(lake, 2, false).lacks()).containsExactly(Lack.VIEWS);
    }
  }
}
