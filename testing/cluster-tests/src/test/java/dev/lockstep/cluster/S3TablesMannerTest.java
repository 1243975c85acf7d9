package dev.lockstep.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.sink.lake.Housekeeping;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.trial.Lack;
import dev.lockstep.sink.trial.WriteTrial;
import java.util.Set;
import org.junit.jupiter.api.Test;

class S3TablesMannerTest extends StrictCatalogContract {
  S3TablesMannerTest() throws Exception {
    super(StrictManner.S3_TABLES);
  }

  @Override
  LakeSettings settings(String mirror, String prefix) {
    return new LakeSettings(
        mirror,
        prefix,
        null,
        catalog(),
        "lockstep",
        new Housekeeping(true, Housekeeping.USUAL.period()));
  }

  @Override
  Set<Lack> lacks() {
    return Set.of(Lack.VIEWS, Lack.CLEANING, Lack.UNICODE);
  }

  @Test
  void writeTrialAsksForTheCatalogsUpkeep() {
    WriteTrial.Refusal refusal =
        WriteTrial.run(open(super.settings("hopeful", "")), 2, false).refusal().orElseThrow();

    assertThat(refusal.message()).startsWith("cannot list the files");
    assertThat(refusal.cure()).contains("set lake.upkeep to catalog");
  }
}
