package dev.lockstep.cli.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.parquet.Row;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Of a store that DuckDB cannot read, a query fetches only what it needs. */
class RemoteReadTest {
  private static final int ROWS_PER_FILE = 50_000;
  private static final Schema SCHEMA =
      new Schema(
          Types.NestedField.optional(1, "id", Types.LongType.get()),
          Types.NestedField.optional(2, "wide", Types.StringType.get()),
          Types.NestedField.optional(3, "small", Types.IntegerType.get()));

  /** It holds one of the four files, and not two. */
  private static final int CACHE_MIB = 1;

  private static Lake lake;

  @BeforeAll
  static void fill(@TempDir Path folder) {
    Map<String, String> catalog =
        Map.of(
            "type",
            "jdbc",
            "uri",
            "jdbc:sqlite:" + folder.resolve("catalog.db"),
            "warehouse",
            "memory://lake",
            "io-impl",
            InMemoryFileIO.class.getName());
    lake = Lake.open(new LakeSettings("shop", "", null, catalog, "lockstep"));
    Table table = lake.findOrCreate(TableIdentifier.of("public", "t"), SCHEMA, lake.ownership());
    Random random = new Random(1);
    AppendFiles append = table.newAppend();
    for (long first = 0; first < 4 * ROWS_PER_FILE; first += ROWS_PER_FILE) {
      List<Row> rows =
          LongStream.range(first, first + ROWS_PER_FILE)
              .mapToObj(id -> Row.of(id, Long.toHexString(random.nextLong()), 1))
              .toList();
      append.appendFile(ParquetFiles.write(table, rows));
    }
    append.commit();
  }

  @AfterAll
  static void close() {
    lake.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SELECT sum(small) FROM public.t | 200000
          SELECT count(*) FROM public.t | 200000
          SELECT count(wide) FROM public.t WHERE id BETWEEN 60000 AND 60009 | 10
          SELECT count(wide) FROM public.t WHERE id IN (7, 49999) | 2
          SELECT count(a.wide) FROM public.t a JOIN public.t b USING (small) WHERE a.id = 1 AND b.id < 3 | 3
          SELECT count(*) FROM (DESCRIBE public.t) | 3
          """)
  void aQueryOfFewColumnsOrFilesFitsTheCache(String sql, String answer) {
    try (LakeQuery query = new LakeQuery(lake, CACHE_MIB, Duration.ZERO)) {
      assertThat(query.rows(sql)).containsExactly(List.of(answer));
    }
  }

  @Test
  void allOfTheTableDoesNot() {
    try (LakeQuery query = new LakeQuery(lake, CACHE_MIB, Duration.ZERO)) {
      assertThatThrownBy(() -> query.rows("SELECT max(wide) FROM public.t"))
          .hasMessageContaining("the cache for remote files");
    }
  }
}
