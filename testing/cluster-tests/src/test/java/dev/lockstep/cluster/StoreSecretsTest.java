package dev.lockstep.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.sink.lake.LakeSettings;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StoreSecretsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "adls.auth.shared-key.account.key",
        "adls.connection-string.shop.dfs.core.windows.net",
        "adls.sas-token.shop.dfs.core.windows.net",
        "gcp.auth.credentials-json",
        "gcs.decryption-key",
        "gcs.encryption-key"
      })
  void propertyIsRedacted(String key) {
    LakeSettings settings =
        lake(Map.of(key, "hunter2", "adls.auth.shared-key.account.name", "shop"));

    assertThat(settings.redact("shop refuses hunter2")).isEqualTo("shop refuses ***");
  }

  /** A catalog may have vended it, so the settings do not hold it. */
  @ParameterizedTest
  @CsvSource({
    "https://shop/lake?sv=2025&sig=hunter2%3D&sp=r, https://shop/lake?sv=2025&sig=***&sp=r",
    "AccountName=shop;AccountKey=hunter2==;Suffix=net, AccountName=shop;AccountKey=***;Suffix=net",
    "abfss://lake@shop.dfs.core.windows.net/a, abfss://lake@shop.dfs.core.windows.net/a"
  })
  void secretInAnAddressIsRedacted(String message, String safe) {
    assertThat(lake(Map.of()).redact(message)).isEqualTo(safe);
  }

  private static LakeSettings lake(Map<String, String> catalog) {
    return new LakeSettings("shop", "", null, catalog, "lockstep");
  }
}
