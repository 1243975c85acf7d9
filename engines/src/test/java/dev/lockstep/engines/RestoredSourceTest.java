package dev.lockstep.engines;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.TestMirror;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A dump leaves out dropped columns, so a restored table's others have new attribute numbers. */
class RestoredSourceTest {
  @Test
  void aFeedKeepsEachOldValueUnderItsOwnColumn(@TempDir Path folder) {
    try (TestMirror mirror = new TestMirror(folder)) {
      mirror
          .set("on-lost-slot", "resync")
          .execute("CREATE TABLE t (id int PRIMARY KEY, gone text, a text, b text, n int)")
          .sync()
          .execute("INSERT INTO t VALUES (1, 'G', 'A', 'B', 5); ALTER TABLE t DROP gone")
          .sync()
          .execute(
              "SELECT pg_drop_replication_slot('lockstep_" + mirror.source().name() + "')",
              "DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY, a text, b text, n bigint)",
              "INSERT INTO t VALUES (1, 'A', 'B', 5)")
          .sync()
          .execute("ALTER TABLE t ADD late int; INSERT INTO t VALUES (2, 'a', 'b', 6, 7)")
          .assertMirrored();

      for (Reader reader : Reader.all(mirror.lake().settings())) {
        assertThat(
                reader.lines(
                    "SELECT id, a, b, n, late FROM public_changes.t WHERE _op = 'I' ORDER BY _seq"))
            .containsExactly("1 A B 5 NULL", "2 a b 6 7");
      }
    }
  }
}
