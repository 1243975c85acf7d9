package dev.lockstep.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.lake.ParquetFiles;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.OutputFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Iceberg's properties that say where a table's files go. */
@Tag("faults")
class PlacementTest extends MirrorSuite {
  private static final String TABLES =
      """
      CREATE TABLE a (id int PRIMARY KEY, v text); INSERT INTO a SELECT generate_series(1, 9);
      CREATE TABLE b (LIKE a INCLUDING ALL); INSERT INTO b TABLE a""";

  @Test
  void tablesShareADataPathAndNoneSweepsAnothersFiles() throws IOException {
    Path shared = folder.resolve("shared");
    mirror
        .set(
            "tables",
            "{'public.*': {properties: {write.data.path: '%s', write.object-storage.enabled: 'true'}}}"
                .formatted(LocalFileIO.location(shared)))
        .set("query-age", "1s")
        .set("retention", "1s")
        .execute(TABLES)
        .start()
        .assertMirrored()
        .execute("UPDATE a SET v = 'new' WHERE id = 1")
        .assertMirrored();
    Table a = mirror.target("public.a");
    OutputFile orphan = ParquetFiles.newFile(a, "");
    orphan.create().close();

    TestMirror.waitFor(() -> !orphan.toInputFile().exists());

    mirror.assertMirrored();
    assertThat(LocalFileIO.path(a.location()).resolve("data")).doesNotExist();
    assertThat(LakeFiles.all(shared))
        .as("three of a and one of b")
        .hasSize(4)
        .allSatisfy(file -> assertThat(shared.relativize(file).toString()).matches("[01]{4}/.*"));

    mirror.execute("DROP TABLE a");
    TestMirror.waitFor(() -> LakeFiles.all(shared).size() == 1);
    mirror.assertMirrored();
  }

  @Test
  void aPathThatIsSetLaterHoldsForLaterFiles() {
    Path data = folder.resolve("data");
    Path metadata = folder.resolve("metadata");
    mirror
        .execute(TABLES)
        .sync()
        .set(
            "tables",
            "{public.a: {properties: {write.data.path: '%s', write.metadata.path: '%s'}}}"
                .formatted(data, metadata))
        .execute("INSERT INTO a VALUES (10)")
        .assertMirrored();

    assertThat(LakeFiles.all(data)).hasSize(1);
    assertThat(mirror.target("public.a").currentSnapshot().manifestListLocation())
        .startsWith(metadata.toString());
  }

  @Test
  void aPathInAnotherStoreMakesOnlyItsTableWait() {
    mirror
        .set("tables", "{public.a: {properties: {write.data.path: 's3://elsewhere/data'}}}")
        .execute(TABLES)
        .sync();

    assertThat(mirror.table("public.a").reason())
        .contains("cannot hold s3://elsewhere/data", "write.data.path");
    assertThat(mirror.rows("public.b")).hasSize(9);

    mirror.set("tables", "{}").assertMirrored();
  }
}
