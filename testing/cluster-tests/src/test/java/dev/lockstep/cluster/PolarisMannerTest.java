package dev.lockstep.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.name.LakeName;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.trial.Lack;
import dev.lockstep.sink.view.Views;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.ViewCatalog;
import org.junit.jupiter.api.Test;

class PolarisMannerTest extends StrictCatalogContract {
  PolarisMannerTest() throws Exception {
    super(StrictManner.POLARIS);
  }

  @Override
  Set<Lack> lacks() {
    return Set.of(Lack.DROPPING_VIEWS);
  }

  @Test
  void aViewThatCannotBeDroppedFailsWhenItIsRead() {
    Lake lake = open(settings("viewer", ""));
    LakeName name = new LakeName("viewed", "orders");
    lake.ensureNamespace(name.liveView().namespace());
    ViewCatalog views = lake.views().orElseThrow();
    views
        .buildView(name.liveView())
        .withSchema(new Schema(ChangelogSchema.BATCH))
        .withDefaultNamespace(lake.namespace())
        .withProperties(lake.ownership(1))
        .withQuery("trino", "SELECT 1")
        .create();

    new Views(lake).remove(name);

    assertThat(views.loadView(name.liveView()).sqlFor("trino").sql())
        .contains("fail('viewed_live.orders is gone");
  }
}
