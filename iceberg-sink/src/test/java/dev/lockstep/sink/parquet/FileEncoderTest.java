package dev.lockstep.sink.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.sink.lake.ParquetFiles;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.roaringbitmap.RoaringBitmap;

/** Holds Lockstep's writer and reader against Iceberg's own, on random columns. */
class FileEncoderTest {
  private static final Schema SCHEMA =
      new Schema(
          Types.NestedField.required(1, "key", Types.LongType.get()),
          Types.NestedField.optional(2, "flag", Types.BooleanType.get()),
          Types.NestedField.optional(3, "count", Types.IntegerType.get()),
          Types.NestedField.optional(4, "real", Types.FloatType.get()),
          Types.NestedField.optional(5, "double", Types.DoubleType.get()),
          Types.NestedField.optional(6, "day", Types.DateType.get()),
          Types.NestedField.optional(7, "at", Types.TimestampType.withZone()),
          Types.NestedField.optional(8, "text", Types.StringType.get()),
          Types.NestedField.optional(9, "bytes", Types.BinaryType.get()),
          Types.NestedField.optional(10, "small", Types.DecimalType.of(9, 2)),
          Types.NestedField.optional(11, "medium", Types.DecimalType.of(18, 2)),
          Types.NestedField.optional(12, "large", Types.DecimalType.of(38, 2)),
          Types.NestedField.optional(
              13, "list", Types.ListType.ofOptional(20, Types.StringType.get())),
          Types.NestedField.optional(
              14,
              "struct",
              Types.StructType.of(Types.NestedField.optional(21, "n", Types.IntegerType.get()))));

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 7, 505, 1100, 8192, 8193, 20_000, 30_001})
  void eitherReadsWhatEitherWroteAndTheirBoundsAgree(int count) throws IOException {
    List<StructLike> rows = rows(new Random(count), count);
    List<DataFile> written = new ArrayList<>();
    for (Map<String, String> properties :
        List.of(
            Map.<String, String>of(),
            Map.of("write.parquet.page-row-limit", "3000"),
            Map.of(
                "write.parquet.page-version", "v2", "write.parquet.compression-codec", "gzip"))) {
      InMemoryOutputFile file = new InMemoryOutputFile();
      written.add(
          ParquetFiles.write(
              new FileSettings(file, SCHEMA)
                  .withProperties(properties)
                  .withRowGroupsOf(count % 2 == 0 ? 16 << 20 : 200_000),
              rows));

      List<StructLike> ours = new ArrayList<>();
      FileDecoder.read(
          file.toInputFile(), SCHEMA, 0, Long.MAX_VALUE, row -> ours.add(Row.copyOf(row)));
      List<StructLike> theirs = new ArrayList<>();
      ParquetFiles.forEach(
          ParquetFiles.rows(file.toInputFile(), SCHEMA, Expressions.alwaysTrue()), theirs::add);
      assertThat(values(ours)).isEqualTo(values(rows));
      assertThat(values(theirs)).isEqualTo(values(rows));
    }
    List<Function<DataFile, Object>> metrics =
        List.of(
            DataFile::lowerBounds,
            DataFile::upperBounds,
            DataFile::nullValueCounts,
            DataFile::nanValueCounts,
            DataFile::valueCounts);
    metrics.forEach(
        metric -> assertThat(metric.apply(written.get(0))).isEqualTo(metric.apply(written.get(1))));
  }

  @Test
  void widenedAbsentAndRenamedColumnsAreReadByFieldId() {
    InMemoryOutputFile file = new InMemoryOutputFile();
    Schema before =
        new Schema(
            Types.NestedField.optional(1, "a", Types.IntegerType.get()),
            Types.NestedField.optional(2, "b", Types.StringType.get()));
    ParquetFiles.write(new FileSettings(file, before), List.of(Row.of(1, "x"), Row.of(2, "y")));
    Schema after =
        new Schema(
            Types.NestedField.optional(2, "a", Types.StringType.get()),
            Types.NestedField.optional(3, "c", Types.LongType.get()),
            Types.NestedField.optional(1, "b", Types.LongType.get()),
            MetadataColumns.ROW_POSITION);

    List<StructLike> rows = new ArrayList<>();
    FileDecoder.read(
        file.toInputFile(), after, 0, Long.MAX_VALUE, row -> rows.add(Row.copyOf(row)));

    assertThat(values(rows))
        .containsExactly(Arrays.asList("x", null, 1L, 0L), Arrays.asList("y", null, 2L, 1L));
  }

  @ParameterizedTest
  @ValueSource(ints = {2048, 2049, 70_000})
  void theIndexNamesEachKeysRowAndHardlyAnother(int count) {
    Schema schema =
        new Schema(
            Types.NestedField.optional(1, "n", Types.IntegerType.get()),
            Types.NestedField.optional(2, "id", Types.StringType.get()));
    List<Row> rows =
        IntStream.range(0, count)
            .mapToObj(n -> Row.of(n % 2, new UUID(n / 2, 7).toString()))
            .toList();
    InMemoryOutputFile file = new InMemoryOutputFile();
    ParquetFiles.write(
        new FileSettings(file, schema).withKeyIndex(Set.of(1, 2)).withRowGroupsOf(30_000), rows);

    for (int step : List.of(count, 3)) {
      int[] wanted = IntStream.iterate(count - 1, n -> n >= 0, n -> n - step).toArray();
      int[] hashes =
          IntStream.of(wanted)
              .map(
                  n ->
                      KeyIndex.hash(1, Long.valueOf(n % 2))
                          + KeyIndex.hash(2, rows.get(n).get(1, String.class)))
              .toArray();
      assertThat(KeyIndex.find(file.toInputFile(), Set.of(1, 2), hashes).orElseThrow().toArray())
          .hasSizeLessThan(wanted.length + 20)
          .satisfies(
              found ->
                  assertThat(RoaringBitmap.bitmapOf(found).contains(RoaringBitmap.bitmapOf(wanted)))
                      .isTrue());
    }
    assertThat(KeyIndex.find(file.toInputFile(), Set.of(2), new int[1])).isEmpty();
  }

  @Test
  void metricsModesHoldForNamesThatParquetSpellsOtherwise() {
    Schema schema =
        new Schema(
            Types.NestedField.optional(1, "e-mail", Types.StringType.get()),
            Types.NestedField.optional(2, "order no", Types.LongType.get()));
    Function<Map<String, String>, Map<Integer, ByteBuffer>> bounds =
        modes ->
            ParquetFiles.write(
                    new FileSettings(new InMemoryOutputFile(), schema)
                        .withMetrics(MetricsConfig.from(modes, schema, null)),
                    List.of(Row.of("private", 7L)))
                .lowerBounds();

    assertThat(bounds.apply(Map.of("write.metadata.metrics.column.e-mail", "none")))
        .containsOnlyKeys(2);
    assertThat(
            bounds.apply(
                Map.of(
                    "write.metadata.metrics.default",
                    "none",
                    "write.metadata.metrics.column.order no",
                    "full")))
        .containsOnlyKeys(2);
  }

  /** Each group costs its writer, and every reader, some metadata for each column. */
  @Test
  void nullsDoNotFillARowGroup() {
    Schema schema =
        new Schema(
            IntStream.rangeClosed(1, 200)
                .mapToObj(id -> Types.NestedField.optional(id, "c" + id, Types.LongType.get()))
                .toList());
    FileSettings file = new FileSettings(new InMemoryOutputFile(), schema).withRowGroupsOf(1 << 20);

    assertThat(ParquetFiles.write(file, Collections.nCopies(10_000, new Row(200))).splitOffsets())
        .hasSize(1);
  }

  @Test
  void longRowsEndTheirRowGroupAtOnce() {
    Schema schema = new Schema(Types.NestedField.optional(1, "bytes", Types.BinaryType.get()));
    byte[] noise = new byte[200_000];
    new Random(1).nextBytes(noise);
    FileSettings file =
        new FileSettings(new InMemoryOutputFile(), schema)
            .withoutDictionary("bytes")
            .withRowGroupsOf(100_000);

    assertThat(
            ParquetFiles.write(file, Collections.nCopies(5, Row.of(ByteBuffer.wrap(noise))))
                .splitOffsets())
        .hasSize(5);
  }

  /** Stored indexes would miss their rows. */
  @Test
  void hashesNeverChange() {
    assertThat(
            List.of(
                KeyIndex.hash(100, "0f8fad5b-d9cb-469f-a165-70867728950é"),
                KeyIndex.hash(102, Long.valueOf(-7))))
        .containsExactly(-1754132691, -1001863201);
  }

  /** Each column goes through stretches of nulls, of few values and of many. */
  private static List<StructLike> rows(Random random, int count) {
    List<StructLike> rows =
        Stream.<StructLike>generate(() -> new Row(SCHEMA.columns().size())).limit(count).toList();
    for (int column = 0; column < SCHEMA.columns().size(); column++) {
      Types.NestedField field = SCHEMA.columns().get(column);
      int distinct = 1;
      int nullPercent = 0;
      for (int i = 0; i < count; i++) {
        if (i == 0 || random.nextInt(6000) == 0) {
          distinct = List.of(1, 3, 300, Integer.MAX_VALUE).get(random.nextInt(4));
          nullPercent = field.isRequired() ? 0 : List.of(0, 0, 1, 50, 100).get(random.nextInt(5));
        }
        rows.get(i)
            .set(
                column,
                random.nextInt(100) < nullPercent
                    ? null
                    : value(field.type(), random.nextInt(distinct) - distinct / 2));
      }
    }
    return rows;
  }

  private static Object value(Type type, int n) {
    double real = n % 50 == 7 ? Double.NaN : n % 50 == 1 ? -0.0 : n / 3.0;
    return switch (type.typeId()) {
      case BOOLEAN -> n % 2 == 0;
      case INTEGER, DATE -> n;
      case LONG, TIMESTAMP -> n * 4_000_000_007L;
      case FLOAT -> (float) real;
      case DOUBLE -> real;
      case STRING -> n == 0 ? "" : (n % 3 == 0 ? "é表" : "x").repeat(n & 15) + n;
      case BINARY -> ByteBuffer.wrap(BigInteger.valueOf(n).toByteArray());
      case DECIMAL -> BigDecimal.valueOf(n % 1_000_000_000, 2);
      case LIST -> Arrays.asList("a" + n, null, "b").subList(0, n & 3);
      default -> Row.of(n % 2 == 0 ? null : Integer.valueOf(n));
    };
  }

  private static List<List<Object>> values(List<StructLike> rows) {
    return rows.stream()
        .map(
            row ->
                IntStream.range(0, row.size())
                    .mapToObj(i -> row.get(i, Object.class))
                    .map(
                        value ->
                            value instanceof StructLike struct ? values(List.of(struct)) : value)
                    .toList())
        .toList();
  }
}
