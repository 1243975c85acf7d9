package dev.lockstep.cli.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;
import org.jline.terminal.Terminal;
import org.jline.terminal.impl.DumbTerminal;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PromptTest {
  @Test
  void aStatementEndsAtItsSemicolonAndIsCompletedAndRemembered(@TempDir Path folder)
      throws IOException {
    Path history = folder.resolve("history");
    ByteArrayInputStream typed =
        new ByteArrayInputStream(
            "\nSELECT 1 +\n2; -- three\nSUMM\t 'a!b';\nquit\n".getBytes(UTF_8));
    try (Lake lake = Lake.open(new LakeSettings("shop", "", folder, Map.of(), "lockstep"));
        LakeQuery query = new LakeQuery(lake);
        Terminal terminal =
            new DumbTerminal("test", "ansi", typed, OutputStream.nullOutputStream(), UTF_8)) {
      Prompt prompt = new Prompt(terminal, query, history);

      assertThat(prompt.next("shop")).contains("SELECT 1 +\n2; -- three");
      assertThat(prompt.next("shop")).contains("SUMMARIZE  'a!b';");
      assertThat(prompt.next("shop")).isEmpty();
    }
    assertThat(history).content().contains("SUMMARIZE");
  }
}
