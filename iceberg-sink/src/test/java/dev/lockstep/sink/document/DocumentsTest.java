package dev.lockstep.sink.document;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.parquet.FileSettings;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.OutputFile;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DocumentsTest {
  @TempDir Path folder;
  private Lake lake;
  private Documents<String> documents;

  @BeforeEach
  void open() {
    lake = Lake.open(new LakeSettings("m", "", folder, Map.of(), "lockstep"));
    documents = new Documents<>(lake, "words", String.class);
  }

  @AfterEach
  void close() {
    lake.close();
  }

  @Test
  void readingAndDeletingCreateNothing() {
    assertThat(documents.get("a")).isEmpty();
    documents.delete("a");

    assertThat(Lake.exists(lake.settings())).isFalse();
    assertThat(lake.find(lake.documents().id())).isEmpty();
  }

  @Test
  void writersInSeveralProcessesLoseNothingOfEachOther() {
    IntStream.range(0, 3)
        .mapToObj(
            writer ->
                CompletableFuture.runAsync(
                    () -> {
                      try (Lake own = Lake.open(lake.settings())) {
                        for (int i = 0; i < 6; i++) {
                          new Documents<>(own, "words", String.class)
                              .put(writer + "-" + i % 3, "number " + i);
                        }
                      }
                    },
                    task -> Threads.daemon("writer", task).start()))
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(documents.byKey()).hasSize(9).containsEntry("2-0", "number 3");
    assertThat(table().snapshots()).hasSizeLessThanOrEqualTo(5);
  }

  @Test
  void aDocumentIsInItsOwnFileAloneAndGoesWithIt() {
    documents.put("a", "private");
    DataFile file = files().get(0);
    Object stamp = documents.stamp();
    new Documents<>(lake, "others", String.class).put("a", "kept");
    assertThat(documents.stamp()).isEqualTo(stamp);

    documents.delete("a");

    assertThat(file.lowerBounds()).containsOnlyKeys(1, 2, 3);
    assertThat(LocalFileIO.path(file.location())).doesNotExist();
    assertThat(documents.stamp()).isNotEqualTo(stamp);
    assertThat(new Documents<>(lake, "others", String.class).all()).containsExactly("kept");
  }

  @Test
  void survivesAnotherToolThatMergesTheFiles() {
    List.of("a", "b", "c").forEach(key -> documents.put(key, key));
    new Documents<>(lake, "x", String.class).put("b", "of another kind");
    Table table = table();
    List<StructLike> rows = new ArrayList<>();
    RewriteFiles rewrite = table.newRewrite();
    for (DataFile file : files()) {
      ParquetFiles.read(table.io(), file, table.schema(), rows::add);
      rewrite.deleteFile(file);
    }
    OutputFile merged = table.io().newOutputFile(table.location() + "/data/merged.parquet");
    rewrite.addFile(ParquetFiles.write(new FileSettings(merged, table.schema()), rows)).commit();

    documents.delete("aa");
    assertThat(files()).hasSize(1);
    documents.put("b", "new");
    documents.delete("c");

    assertThat(documents.byKey()).isEqualTo(Map.of("a", "a", "b", "new"));
    assertThat(new Documents<>(lake, "x", String.class).all()).containsExactly("of another kind");
  }

  @Test
  void aLostFileCostsItsOwnDocumentOnly() {
    documents.put("a", "lost");
    table().io().deleteFile(files().get(0).location());
    documents.put("b", "kept");

    assertThat(documents.all()).containsExactly("kept");
    documents.put("a", "again");
    assertThat(documents.all()).containsExactly("again", "kept");
  }

  private Table table() {
    return lake.load(lake.documents().id());
  }

  private List<DataFile> files() {
    return ParquetFiles.plan(table(), Expressions.alwaysTrue()).stream()
        .map(FileScanTask::file)
        .toList();
  }
}
