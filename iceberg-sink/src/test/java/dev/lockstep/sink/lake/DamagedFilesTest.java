package dev.lockstep.sink.lake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.apache.iceberg.exceptions.NotFoundException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DamagedFilesTest {
  @Test
  void aFileThatCannotBeReadIsNotTakenForALostOne(@TempDir Path folder) {
    LocalFileIO io = new LocalFileIO();

    assertThat(DamagedFiles.isLostAvro(io, LocalFileIO.location(folder.resolve("gone")))).isTrue();
    assertThatThrownBy(() -> DamagedFiles.isLostAvro(io, LocalFileIO.location(folder)))
        .isInstanceOf(UncheckedIOException.class);
  }

  @Test
  void metadataIsLostOnlyIfTheStoreSaysSoAndTheFileIsOurs() {
    String file = "/lake/table_1/metadata/00001.metadata.json";
    RuntimeException missing = new NotFoundException("%s does not exist", file);
    RuntimeException outage = new UncheckedIOException(file, new IOException("timed out"));

    assertThat(DamagedFiles.isLostMetadata(missing, Pattern.compile("/lake/table_1/metadata/")))
        .isTrue();
    assertThat(DamagedFiles.isLostMetadata(missing, Pattern.compile("/lake/table_2/metadata/")))
        .isFalse();
    assertThat(DamagedFiles.isLostMetadata(outage, Pattern.compile("/lake/table_1/metadata/")))
        .isFalse();
  }
}
