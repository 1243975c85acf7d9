package dev.lockstep.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.testkit.TestPostgres;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.junit.jupiter.api.Test;

/** What holds, beyond the rest, for a catalog with credentials and a warehouse in S3. */
abstract class S3CatalogContract extends CatalogContract {
  abstract Map<String, String> catalog();

  @Override
  LakeSettings settings(String mirror, String prefix) {
    return new LakeSettings(mirror, prefix, null, catalog(), "lockstep");
  }

  @Override
  List<String> files() {
    return S3Server.shared().objects(catalog().get("warehouse"));
  }

  @Test
  void metadataHoldsNoSecret() throws IOException {
    try (Lake lake = Lake.open(settings("discreet", ""))) {
      Table batches = lake.batches().table();
      FileIO io = batches.io();
      List<String> metadata =
          files().stream().filter(file -> file.startsWith(batches.location() + "/")).toList();
      assertThat(metadata).isNotEmpty();
      for (String file : metadata) {
        try (InputStream in = io.newInputFile(file).newStream()) {
          assertThat(new String(in.readAllBytes(), UTF_8))
              .doesNotContain(S3Server.SECRET_KEY, TestPostgres.shared().password());
        }
      }
    }
  }
}
