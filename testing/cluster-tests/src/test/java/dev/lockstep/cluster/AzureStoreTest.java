package dev.lockstep.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lockstep.azure.AzureFileIO;
import dev.lockstep.sink.lake.LakeSettings;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.io.FileInfo;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 3, unit = TimeUnit.MINUTES)
class AzureStoreTest extends CatalogContract {
  private final Azurite azurite;
  private final Map<String, String> catalog;

  AzureStoreTest() throws IOException {
    azurite = new Azurite();
    catalog = azurite.catalog();
  }

  @AfterAll
  void stopServer() {
    azurite.close();
  }

  @Override
  LakeSettings settings(String mirror, String prefix) {
    return new LakeSettings(mirror, prefix, null, catalog, "lockstep");
  }

  @Override
  List<String> files() {
    return azurite.files();
  }

  @Test
  void listedFileCanBeDeleted() throws IOException {
    try (AzureFileIO store = new AzureFileIO()) {
      store.initialize(catalog);
      String folder = catalog.get("warehouse") + "/listed/";
      store.newOutputFile(folder + "orphan").create().close();
      assertThat(files()).contains(folder + "orphan");

      for (FileInfo file : store.listPrefix(folder)) {
        store.deleteFile(file.location());
        store.deleteFile(file.location());
      }

      assertThat(files()).doesNotContain(folder + "orphan");
    }
  }

  @Test
  void refusedDeleteIsAnOutage() {
    Map<String, String> wrong = new HashMap<>(catalog);
    wrong.put("adls.auth.shared-key.account.key", "d3Jvbmc=");
    LakeSettings settings = new LakeSettings("refused", "", null, wrong, "lockstep");
    try (AzureFileIO store = new AzureFileIO()) {
      store.initialize(wrong);

      Throwable thrown = catchThrowable(() -> store.deleteFile(wrong.get("warehouse") + "/file"));

      assertThat(thrown).hasMessageContaining("403").matches(LakeSettings::isOutage);
      assertThat(settings.failure("cannot delete", thrown).hint()).contains("credentials");
    }
  }
}
