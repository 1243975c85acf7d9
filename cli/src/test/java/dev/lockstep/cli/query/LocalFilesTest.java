package dev.lockstep.cli.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalFilesTest {
  private final InMemoryFileIO store = new InMemoryFileIO();
  @TempDir private Path folder;

  @Test
  void theFilesOfEarlierQueriesMakeRoomLeastRecentFirst() {
    LocalFiles cache = new LocalFiles(folder, 8);
    DataFile kept = file("kept");
    List<String> first = cache.paths(store, List.of(file("lost"), kept), null);
    store.deleteFile(kept.location());

    cache.startQuery();
    List<String> second = cache.paths(store, List.of(file("next"), kept), null);

    assertThat(Path.of(first.get(0))).doesNotExist();
    assertThat(Path.of(second.get(0))).hasContent("next");
    assertThat(Path.of(second.get(1))).hasContent("kept");
  }

  @Test
  void aQueryThatOutgrowsTheCacheIsRefusedBeforeItDownloads() {
    LocalFiles cache = new LocalFiles(folder, 7);

    assertThatThrownBy(() -> cache.paths(store, List.of(file("some"), file("more")), null))
        .hasMessageContaining("the cache for remote files");
    assertThat(folder).isEmptyDirectory();
  }

  private DataFile file(String content) {
    String location = "memory://" + content + ".parquet";
    store.addFile(location, content.getBytes(UTF_8));
    return DataFiles.builder(PartitionSpec.unpartitioned())
        .withPath(location)
        .withFileSizeInBytes(content.length())
        .withRecordCount(1)
        .build();
  }
}
