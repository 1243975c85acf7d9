package dev.lockstep.sink.migration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.sink.copy.StagedCopy;
import dev.lockstep.sink.document.DocumentTable;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.lake.LocalFileIO;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SideFilesTest {
  private static final String BEGINNING = "{\"files\":{\"1\":[\"a\",";

  /** A store whose connection breaks in the middle of the document {@code cut}. */
  public static final class BreakingStore extends LocalFileIO {
    private static final long serialVersionUID = 1L;

    @Override
    public InputFile newInputFile(String location) {
      return location.endsWith("/cut.json") ? new Cut(location) : super.newInputFile(location);
    }
  }

  private record Cut(String location) implements InputFile {
    @Override
    public long getLength() {
      return 2L * BEGINNING.length();
    }

    @Override
    public boolean exists() {
      return true;
    }

    @Override
    public SeekableInputStream newStream() {
      return new SeekableInputStream() {
        private int position;

        @Override
        public long getPos() {
          return position;
        }

        @Override
        public void seek(long wanted) {
          position = (int) wanted;
        }

        @Override
        public int read() {
          if (position == BEGINNING.length()) {
            throw new UncheckedIOException(new IOException("connection reset"));
          }
          return BEGINNING.charAt(position++);
        }

        @Override
        public int read(byte[] bytes, int offset, int length) {
          bytes[offset] = (byte) read();
          return 1;
        }
      };
    }
  }

  private Lake lake;
  private Path copies;
  private Documents<StagedCopy> documents;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    Map<String, String> catalog =
        Map.of(
            "type",
            "jdbc",
            "uri",
            "jdbc:sqlite:" + folder.resolve("catalog.db"),
            "warehouse",
            LocalFileIO.location(folder),
            "io-impl",
            BreakingStore.class.getName());
    lake = Lake.open(new LakeSettings("m", "", null, catalog, "lockstep"));
    documents = StagedCopy.in(lake);
    lake.ensureNamespace(lake.namespace());
    lake.catalog()
        .buildTable(lake.batches().id(), new Schema())
        .withProperties(Map.of("lockstep.mirror", "m", "lockstep.layout", "1"))
        .create();
    copies = Files.createDirectories(folder.resolve("lockstep_m/copies"));
    write("whole", BEGINNING + "\"b\"]}}");
  }

  @AfterEach
  void close() {
    lake.close();
  }

  @Test
  void aFailedReadIsNoAbsentDocument() throws IOException {
    write("cut", "");
    assertThatThrownBy(new DocumentTable(lake)::migrate).hasMessageContaining("connection reset");
    assertThatThrownBy(() -> documents.get("cut")).hasMessageContaining("connection reset");
  }

  @Test
  void wholeJsonOfAnotherFormIsNoAbsentDocument() throws IOException {
    write("other", "{\"files\":\"private\"}");

    assertThatThrownBy(() -> documents.get("other"))
        .hasMessageContaining("copies/other")
        .hasMessageNotContaining("private");
  }

  @Test
  void aFileThatACrashToreIsAbsent() throws IOException {
    for (String torn : List.of("", BEGINNING, "\0\0\0\0\0\0\0\0", BEGINNING + "\0\0\0")) {
      write("torn", torn);
      assertThat(documents.get("torn")).isEmpty();
    }
    assertThat(documents.get("missing")).isEmpty();
    assertThat(documents.get("whole")).isPresent();
  }

  private void write(String key, String content) throws IOException {
    Files.writeString(copies.resolve(key + ".json"), content);
  }
}
