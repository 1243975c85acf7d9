package dev.lockstep.engines;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.Goal;
import dev.lockstep.job.TestMirror;
import dev.lockstep.sink.past.Moment;
import dev.lockstep.sink.past.Tags;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tags, histories and variants are plain Iceberg, which other engines read. */
class PastInEnginesTest {
  @Test
  void trinoAndSparkReadThem(@TempDir Path folder) {
    try (TestMirror mirror = new TestMirror(folder)) {
      mirror.set("tables", "{public.t: {history: true}, public.docs: {types: {doc: variant}}}");
      mirror
          .execute(
              "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1), (2, 1)",
              "CREATE TABLE docs (id int PRIMARY KEY, doc jsonb); INSERT INTO docs VALUES (1, '{\"n\": 0.05}'), (2, '[]')")
          .sync();
      mirror.execute("UPDATE t SET v = 2 WHERE id = 1");
      Instant moment = Instant.now();
      mirror.execute("ALTER TABLE t RENAME v TO w; DELETE FROM t WHERE id = 2").sync();
      new Tags(mirror.lake()).create("closing", Moment.lastBatch(mirror.lake()), moment);
      mirror.execute("UPDATE docs SET doc = '{\"n\": 7}' WHERE id = 2").sync(Goal.CAPTURE);

      for (Reader reader : Reader.all(mirror.lake().settings()).subList(0, 2)) {
        String tagged =
            reader.is("trino") ? "FOR VERSION AS OF 'closing'" : "VERSION AS OF 'closing'";
        String field =
            reader.is("trino") ? "CAST(doc['n'] AS double)" : "variant_get(doc, '$.n', 'double')";
        assertThat(reader.sorted("SELECT id, v FROM public.t " + tagged))
            .containsExactly("1 2", "2 1");
        assertThat(reader.sorted("SELECT id, w, _valid_to IS NULL FROM public_history.t"))
            .containsExactly("1 1 false", "1 2 true", "2 1 false");
        assertThat(reader.sorted("SELECT id, " + field + " FROM public_live.docs"))
            .containsExactly("1 0.05", "2 7.0");
      }
    }
  }
}
