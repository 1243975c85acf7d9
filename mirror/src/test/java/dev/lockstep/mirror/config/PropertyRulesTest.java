package dev.lockstep.mirror.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.TableFolder;
import dev.lockstep.sink.parquet.FileSettings;
import dev.lockstep.sink.parquet.Row;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PropertyRulesTest {
  @TempDir Path folder;

  private MirrorConfig read(String more) {
    String yaml = "name: shop\nsource: {url: 'postgresql://app@db/shop'}\n" + more;
    return ConfigFile.parse(yaml, folder, Map.of()).resolve(Map.of());
  }

  private Map<String, String> properties(String yaml) {
    return read("tables: {a.b: {properties: {" + yaml + "}}}")
        .selection()
        .layout("a", "b")
        .properties();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "write.parquet.compression-codec: zstandard",
        "write.parquet.compression-codec: brotli",
        "write.parquet.compression-codec: 'zstd '",
        "write: {parquet: {compression-codec: lzo}}",
        "write.parquet.compression-level: high",
        "write.parquet.compression-level: BEST_SPEED",
        "write.parquet.compression-codec: gzip, write.parquet.compression-level: 9",
        "write.metadata.compression-codec: zstd",
        "write.manifest.compression-codec: lz4",
        "write.target-file-size-bytes: 128MB",
        "write.target-file-size-bytes: 0",
        "write.parquet.row-group-size-bytes: 4294967296",
        "write.parquet.page-version: v3",
        "write.parquet.bloom-filter-fpp.column.id: 5",
        "write.parquet.bloom-filter-enabled.column.id: yes",
        "write.metadata.metrics.default: truncate(0)",
        "write.metadata.previous-versions-max: many",
        "write.distribution-mode: random",
        "commit.retry.num-retries: -1",
        "read.split.target-size: 1g",
        "lockstep.table-layout: x"
      })
  void aValueThatWouldFailLaterIsRefusedWithItsLine(String property) {
    assertThatThrownBy(() -> properties(property))
        .isInstanceOf(LockstepException.class)
        .hasMessageStartingWith("lockstep.yaml, line 3: tables.a.b.properties");
  }

  @Test
  void soIsOneThatTheCatalogWouldGiveEveryTable() {
    assertThatThrownBy(
            () -> read("lake: {catalog: {table-default.write.parquet.compression-codec: zip}}"))
        .hasMessageContaining("\"zip\" is not allowed");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "lake: {catalog: {s3: {delete-enabled: false}}}",
        "lake: {catalog: {table-default.gc.enabled: FALSE}}",
        "tables: {a.b: {properties: {gc.enabled: false}}}"
      })
  void erasingIsRefusedWhereNoFileWouldBeDeleted(String setting) {
    assertThat(read(setting).lifetimes().erasePeriod()).isNull();
    assertThatThrownBy(() -> read(setting + "\nerase-within: 30d"))
        .hasMessageContaining("line 3")
        .hasMessageContaining("keeps files that erase-within must delete");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "write.parquet.compression-codec: uncompressed",
        "write.parquet.compression-codec: Snappy",
        "write.parquet.compression-codec: gzip, write.parquet.compression-level: BEST_SPEED",
        "write.parquet.compression-codec: lz4",
        "write.parquet.compression-codec: gzip",
        "write.parquet.compression-codec: lz4_raw",
        "write.parquet.compression-codec: zstd, write.parquet.compression-level: -3",
        "write.parquet.page-version: v2, write.parquet.page-row-limit: 1",
        "write.parquet: {bloom-filter-enabled.column.id: true, bloom-filter-fpp.column.id: 0.05}",
        "write.target-file-size-bytes: 4294967296, commit.retry.num-retries: 0, owner: sales"
      })
  void whatIsAllowedCanBeWrittenAndRead(String property) {
    Schema schema = new Schema(Types.NestedField.optional(1, "id", Types.LongType.get()));
    FileIO io = new LocalFileIO();
    OutputFile file = new TableFolder(folder.toString(), Map.of()).newFile(io, "", "parquet");
    DataWriter<StructLike> writer =
        new FileSettings(file, schema).withProperties(properties(property)).open();
    writer.write(Row.of(7L));

    List<Long> ids = new ArrayList<>();
    ParquetFiles.read(
        io, ParquetFiles.finish(writer), schema, row -> ids.add(row.get(0, Long.class)));
    assertThat(ids).containsExactly(7L);
  }
}
