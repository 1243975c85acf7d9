package dev.lockstep.mirror.verify;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.value.Values;
import dev.lockstep.job.TestMirror;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SourceRowsTest {
  @TempDir Path folder;

  @Test
  void givesWayToAStatementThatWaitsForItsLock() {
    try (TestMirror mirror = new TestMirror(folder).execute("CREATE TABLE t (filler text)").sync();
        SourceRows source = new SourceRows(mirror.config().resolve())) {
      MirroredTable table = mirror.table("public.t").table();
      // More than the sockets hold, so that the server is stuck in the middle of the table.
      mirror.execute("INSERT INTO t SELECT repeat('x', 100000) FROM generate_series(1, 300)");
      AtomicBoolean altered = new AtomicBoolean();

      assertThatThrownBy(
              () ->
                  source.read(
                      table,
                      row -> {
                        if (!altered.getAndSet(true)) {
                          mirror.execute("SET lock_timeout = '30s'; ALTER TABLE t ADD n int");
                        }
                      }))
          .isInstanceOf(Unsettled.class)
          .hasMessageContaining("gave way");

      List<Values> rows = new ArrayList<>();
      source.read(table, rows::add);
      assertThat(rows).hasSize(300);
    }
  }
}
