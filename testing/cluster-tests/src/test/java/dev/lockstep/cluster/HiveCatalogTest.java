package dev.lockstep.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.trial.Lack;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HiveCatalogTest extends CatalogContract {
  private final Path warehouse = Parts.newFolder("hive-warehouse");
  private final Map<String, String> catalog;

  HiveCatalogTest() throws IOException {
    catalog = HiveMetastore.shared().catalog(warehouse);
  }

  @Override
  LakeSettings settings(String mirror, String prefix) {
    return new LakeSettings(mirror, prefix, null, catalog, "lockstep");
  }

  @Override
  List<String> files() throws IOException {
    try (Stream<Path> files = Files.walk(warehouse)) {
      return files.filter(Files::isRegularFile).map(file -> "file:" + file).toList();
    }
  }

  @Override
  Set<Lack> lacks() {
    return Set.of(Lack.UNICODE);
  }

  @Test
  void metastoreThatIsDownIsAnOutage() {
    Map<String, String> down =
        Map.of("type", "hive", "uri", "thrift://" + Parts.LOOPBACK + ":" + Parts.freePort());
    LakeSettings settings = new LakeSettings("shop", "", null, down, "lockstep");

    Throwable thrown = catchThrowable(() -> Lake.exists(settings));

    assertThat(settings.failure("cannot read", thrown).hint()).contains("are up");
  }
}
