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
import org.apache.iceberg.HasTableOperations;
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
    // Its files are read in two groups.
    Table altered =
        lake.findOrCreate(TableIdentifier.of("public", "altered"), SCHEMA, lake.ownership());
    table
        .currentSnapshot()
        .addedDataFiles(table.io())
        .forEach(file -> altered.newAppend().appendFile(file).commit());
    altered.updateSchema().addColumn("late", Types.IntegerType.get()).commit();
    altered
        .newAppend()
        .appendFile(ParquetFiles.write(altered, List.of(Row.of(-1L, "", 2, 2))))
        .commit();

    try (Lake damaged = Lake.open(new LakeSettings("other", "", null, catalog, "lockstep"))) {
      Table batches = damaged.batches().table();
      batches
          .io()
          .deleteFile(((HasTableOperations) batches).operations().current().metadataFileLocation());
    }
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
          SELECT count(*) FROM public.altered | 200001
          SELECT count(*) FROM public.altered WHERE small = 1 | 200000
          SELECT count(*) FROM information_schema.schemata WHERE schema_name = 'lockstep_other' | 0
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

  @Test
  void aFewRowsAPlanAndATypoNeedNoWholeTable() {
    try (LakeQuery query = new LakeQuery(lake, CACHE_MIB, Duration.ZERO)) {
      assertThat(query.rows("SELECT * FROM public.t LIMIT 10")).hasSize(10);
      assertThat(query.rows("EXPLAIN SELECT max(wide) FROM public.t")).isNotEmpty();
      assertThatThrownBy(() -> query.rows("SELECT wdie FROM public.t"))
          .hasMessageContaining("wdie");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SELECT count(*) FROM public.t LIMIT 1                | 1     | 200000
          SELECT id FROM public.t ORDER BY id DESC LIMIT 1     | 1     | 199999
          SELECT id FROM public.t WHERE id % 199999 = 199998 LIMIT 1 | 1 | 199998
          SELECT small FROM public.t LIMIT 1 OFFSET 199999     | 1     | 1
          SELECT small FROM public.t LIMIT 50001               | 50001 | 1
          """)
  void aLimitLeavesOutNoFileThatMatters(String sql, int count, String first) {
    try (LakeQuery query = new LakeQuery(lake, CACHE_MIB, Duration.ZERO)) {
      assertThat(query.rows(sql)).hasSize(count).startsWith(List.of(first));
    }
  }
}
