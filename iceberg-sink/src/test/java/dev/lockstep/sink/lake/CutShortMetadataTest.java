package dev.lockstep.sink.lake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.core.selection.TableLayout;
import dev.lockstep.sink.targets.Targets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.HasTableOperations;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A metadata file that is not whole counts as lost, and Iceberg does not wait for it. */
class CutShortMetadataTest {
  @Test
  void isReportedAsLost(@TempDir Path folder) throws IOException {
    try (Lake lake = Lake.open(new LakeSettings("shop", "", folder, Map.of(), "lakehouse"))) {
      Targets targets = new Targets(lake);
      Path file =
          LocalFileIO.path(
              ((HasTableOperations) targets.open(1, null, TableLayout.DEFAULT))
                  .operations()
                  .current()
                  .metadataFileLocation());
      byte[] whole = Files.readAllBytes(file);

      for (byte[] damaged :
          List.of(new byte[0], new byte[whole.length], Arrays.copyOf(whole, whole.length - 1))) {
        Files.write(file, damaged);
        assertThatThrownBy(() -> targets.find(1, null)).hasMessageContaining("cut short");
      }

      targets.dropIfUnreadable(1, null);
      assertThat(targets.find(1, null)).isEmpty();
    }
  }
}
