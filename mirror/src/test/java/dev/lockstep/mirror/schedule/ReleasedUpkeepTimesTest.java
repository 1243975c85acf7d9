package dev.lockstep.mirror.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.core.retention.Lifetimes;
import dev.lockstep.core.state.Batch;
import dev.lockstep.mirror.apply.UpkeepTask;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.testkit.ReleasedSamples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReleasedUpkeepTimesTest {
  @Test
  void upkeepIsDueByTheTimesThatTheReleaseStored(@TempDir Path folder) throws IOException {
    // The years are moved so that a tidying is overdue and a sweep is not, whatever today is.
    String times =
        ReleasedSamples.json("upkeep")
            .replace("\"tidied\":\"2026", "\"tidied\":\"2000")
            .replace("\"swept\":\"2026", "\"swept\":\"2999");
    Path file =
        Files.createDirectories(folder.resolve("lockstep_shop/upkeep")).resolve("last.json");
    Files.writeString(file, times);
    Batch batch = Lakes.batch(8, Lakes.table(1, "a", 1));
    Lifetimes lifetimes = Lifetimes.of(Duration.ofDays(7), Duration.ofHours(1), null);
    List<UpkeepTask> started;

    try (Lake lake = Lake.open(new LakeSettings("shop", "", folder, Map.of(), "lockstep"))) {
      lake.batches().changeProperties(edit -> edit.setProperty("lockstep.layout", 1));
      started = new UpkeepTimer(InstantSource.system(), lifetimes, lake).takeTurn(batch);
      assertThat(
              new Documents<>(lake, "upkeep", JsonNode.class).get("last").orElseThrow().toString())
          .contains("\"batch\":8", "\"swept\":\"2999");
    }

    assertThat(started).contains(new UpkeepTask(UpkeepTask.Subject.MIRROR, 0, false));
  }
}
