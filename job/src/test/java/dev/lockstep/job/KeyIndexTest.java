package dev.lockstep.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.parquet.ParquetStreams;
import dev.lockstep.sink.targets.TargetFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.internal.column.columnindex.OffsetIndex;
import org.junit.jupiter.api.Test;

/** Rows with random keys are found through the index in their files. */
class KeyIndexTest extends MirrorSuite {
  @Test
  void updatesAndUnchangedValuesFindTheirRowsAndReadNoOtherKeys() throws IOException {
    mirror
        .execute(
            TOASTED,
            """
        CREATE TABLE t (tenant int, id uuid, n int, big text, PRIMARY KEY (tenant, id)) PARTITION BY LIST (tenant);
        CREATE TABLE t1 PARTITION OF t DEFAULT;
        INSERT INTO t SELECT n % 3, md5(n::text)::uuid, n, CASE WHEN n <= 5 THEN toasted(n) END FROM generate_series(1, 9000) n""")
        .sync();
    Path file =
        LocalFileIO.path(new TargetFiles(mirror.target("public.t")).all().get(0).data().location());
    byte[] whole = Files.readAllBytes(file);

    Files.write(file, withoutLastPageOfKeys(file, whole));
    mirror.execute("UPDATE t SET n = -n WHERE n <= 3; DELETE FROM t WHERE n = 4").sync();
    mirror.execute("UPDATE t SET n = -n WHERE n IN (-1, 5)").sync();
    Files.write(file, whole);

    assertThat(mirror.assertMirrored().copies("public.t")).isOne();
  }

  /**
   * Such bytes get into a database in UTF-8 through damage, or an upgrade from a lenient server.
   */
  @Test
  void aKeyThatIsNotUtf8IsFoundToo() {
    mirror
        .execute(
            """
        CREATE FUNCTION unchecked(bytea) RETURNS text LANGUAGE internal STRICT AS 'byteasend';
        CREATE TABLE t (id text PRIMARY KEY, n int);
        INSERT INTO t SELECT n, n FROM generate_series(1, 3000) n;
        INSERT INTO t VALUES (unchecked('\\x61ff'), 0)""")
        .sync();

    mirror.execute("DELETE FROM t WHERE n = 0").sync();

    assertThat(mirror.assertMirrored().copies("public.t")).isOne();
  }

  private static byte[] withoutLastPageOfKeys(Path file, byte[] whole) throws IOException {
    try (ParquetFileReader reader =
        ParquetStreams.open(new LocalFileIO().newInputFile(file.toString()))) {
      OffsetIndex pages = reader.readOffsetIndex(reader.getRowGroups().get(0).getColumns().get(1));
      int last = pages.getPageCount() - 1;
      byte[] damaged = whole.clone();
      Arrays.fill(
          damaged,
          (int) pages.getOffset(last),
          (int) pages.getOffset(last) + pages.getCompressedPageSize(last),
          (byte) 0);
      return damaged;
    }
  }
}
