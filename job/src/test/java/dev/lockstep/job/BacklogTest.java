package dev.lockstep.job;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A backlog of several slices. Each transaction has a row of its own, so that one read twice would
 * show.
 */
@Tag("faults")
class BacklogTest extends MirrorSuite {
  private static final int SEGMENTS = 16;

  /** So many that the stream which holds the slot is opened anew. */
  private static final int MANY_SEGMENTS = 90;

  @ParameterizedTest
  @ValueSource(ints = {SEGMENTS, MANY_SEGMENTS})
  void isReadInSlicesAndLeavesNoSlotBehind(int segments) {
    mirror.execute("CREATE TABLE keyless (n int)").sync();
    burnWal(segments);

    try (CapturedLog log = new CapturedLog()) {
      assertThat(mirror.assertMirrored().rows("public.keyless")).hasSize(segments);
      assertThat(log.text()).contains("reading a backlog").doesNotContain("streaming the last");
    }
    assertThat(
            mirror
                .source()
                .queryLong(
                    "SELECT count(*) FROM pg_replication_slots WHERE database = current_database()"))
        .isOne();
  }

  @Test
  void goesOnInTheStreamFromASliceWhoseFileWouldBeTooLarge() {
    mirror.execute("CREATE TABLE keyless (n int); CREATE TABLE wide (v text)").sync();
    burnWal(SEGMENTS);
    mirror.execute(
        "INSERT INTO wide VALUES (repeat('x', 9000000))",
        "INSERT INTO keyless VALUES (0)",
        "ALTER DATABASE " + mirror.source().name() + " SET temp_file_limit = '2MB'");

    try (CapturedLog log = new CapturedLog()) {
      assertThat(mirror.assertMirrored().rows("public.keyless")).hasSize(SEGMENTS + 1);
      assertThat(log.text()).containsPattern("streaming the last 1?\\d?\\d MB");
    }
  }

  private void burnWal(int segments) {
    for (int n = 1; n <= segments; n++) {
      mirror.execute("INSERT INTO keyless VALUES (" + n + ")", "SELECT pg_switch_wal()");
    }
  }
}
