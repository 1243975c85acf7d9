package dev.lockstep.flinkcdc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.TestMirror;
import dev.lockstep.sandbox.LocalPostgres;
import dev.lockstep.testkit.TestPostgres;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BothReadersTest {
  @Test
  void sameChangesGiveTheSameLake(@TempDir Path one, @TempDir Path other) throws IOException {
    // The server is this test's own, as it is restarted.
    try (LocalPostgres server = LocalPostgres.start();
        TestMirror usual = new TestMirror(TestPostgres.of(server).newDatabase(), one)) {
      TestMirror second =
          new TestMirror(usual.source(), other).set("name", "second").select("reader: flink-cdc");
      usual.execute(Scripts.transactions("awkward-tables")).sync();
      second.start().settle();

      usual.execute(Scripts.transactions("awkward-changes"));
      second.settle();
      server.restart();
      usual.execute("UPDATE toasted SET n = 2", "DELETE FROM typed WHERE id = 3");
      second.assertMirrored().stop();
      usual.assertMirrored();

      assertThat(second.names()).hasSize(5).isEqualTo(usual.names());
      for (String table : usual.names()) {
        assertThat(second.rows(table)).isNotEmpty().isEqualTo(usual.rows(table));
        assertThat(second.copies(table)).as("copies of %s", table).isEqualTo(usual.copies(table));
      }
      second.lake().close();
    }
  }
}
