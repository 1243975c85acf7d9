package dev.lockstep.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Iceberg's {@code history.expire.*} properties on a target. */
@Tag("faults")
class ExpiryPropertiesTest extends MirrorSuite {
  @Test
  void keepSnapshotsBeyondTheQueryAge() {
    mirror
        .set("query-age", "1s")
        .set("retention", "1s")
        .set(
            "tables",
            """
        {public.aged: {properties: {history.expire.max-snapshot-age-ms: 3600000}},
          public.counted: {properties: {history.expire.min-snapshots-to-keep: 3}}}""");
    mirror.execute(
        "CREATE TABLE aged (n int); CREATE TABLE counted (n int); CREATE TABLE plain (n int)");
    mirror.start().assertMirrored();
    for (int i = 0; i < 4; i++) {
      mirror
          .execute(
              "INSERT INTO aged VALUES (1); INSERT INTO counted VALUES (1); INSERT INTO plain VALUES (1)")
          .settle();
    }

    TestMirror.waitFor(() -> snapshots("public.plain") == 1 && snapshots("public.counted") == 3);

    assertThat(snapshots("public.aged")).isEqualTo(5);
  }

  @Test
  void doNotKeepARowThatMustBeErased() throws IOException {
    mirror
        .set("erase-within", "8s")
        .set(
            "tables",
            """
        {public.t: {properties: {history.expire.max-snapshot-age-ms: 3600000,
          history.expire.min-snapshots-to-keep: 100}}}""");
    mirror.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'zz-private'), (2, '')");
    mirror.start().assertMirrored();
    assertThat(LakeFiles.containing(folder, "zz-priv")).isNotEmpty();

    mirror.execute("DELETE FROM t WHERE id = 1").assertMirrored();

    TestMirror.waitFor(() -> LakeFiles.containing(folder, "zz-priv").isEmpty());
  }

  private long snapshots(String table) {
    return StreamSupport.stream(mirror.target(table).snapshots().spliterator(), false).count();
  }
}
