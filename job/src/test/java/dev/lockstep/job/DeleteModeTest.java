package dev.lockstep.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.lake.ParquetFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.DVFileWriter;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The three ways in which a target records deletes, and what format 3 brings with it. */
class DeleteModeTest extends MirrorSuite {
  private static final String TABLE =
      "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT generate_series(1, 200)";

  @Test
  void changesOverWithoutACopyAlsoWhereNoNewDeleteFalls() {
    mirror.set("tables", "{public.t: {partition-by: ['bucket(2, id)']}}");
    mirror.execute(TABLE).sync().execute("DELETE FROM t WHERE id < 20").assertMirrored();
    assertThat(deleteFormats()).containsExactly(FileFormat.PARQUET, FileFormat.PARQUET);

    mirror.set("lake", "{deletes: vector}").execute("INSERT INTO t VALUES (0)").assertMirrored();
    assertThat(format()).isEqualTo(3);
    assertThat(deleteFormats()).containsExactly(FileFormat.PUFFIN, FileFormat.PUFFIN);

    mirror.execute("UPDATE t SET v = 1 WHERE id BETWEEN 20 AND 30").assertMirrored();
    assertThat(deleteFormats()).containsExactly(FileFormat.PUFFIN, FileFormat.PUFFIN);
    assertThat(listedDeleteFiles()).isEqualTo("2");

    mirror.set("lake", "{deletes: rewrite}").execute("INSERT INTO t VALUES (1)").assertMirrored();
    assertThat(listedDeleteFiles()).isEqualTo("0");
  }

  @Test
  void rewritesOnlyTheFilesThatLoseRows() {
    mirror.set("tables", "{public.t: {deletes: rewrite}}").set("lake", "{deletes: vector}");
    mirror.execute(TABLE).sync();
    List<String> first = dataFiles();

    mirror.execute("INSERT INTO t VALUES (201), (202)").sync();
    mirror.execute("UPDATE t SET v = 1 WHERE id = 201").assertMirrored();
    assertThat(dataFiles()).containsAll(first);

    mirror.execute("DELETE FROM t WHERE id = 7").assertMirrored();
    assertThat(dataFiles()).doesNotContainAnyElementsOf(first);
    assertThat(listedDeleteFiles()).isEqualTo("0");
    assertThat(format()).isEqualTo(2);
  }

  @Test
  void goesOnAfterSomeoneElseUpgradedTheTarget() {
    mirror.execute(TABLE).sync().execute("DELETE FROM t WHERE id = 1").sync();
    mirror.target("public.t").updateProperties().set("format-version", "3").commit();

    mirror.execute("DELETE FROM t WHERE id = 2").assertMirrored();

    assertThat(deleteFormats()).containsExactly(FileFormat.PUFFIN);
    assertThat(listedDeleteFiles()).isEqualTo("1");
  }

  @Test
  void copiesAgainWhenAVectorIsDamaged() throws IOException {
    mirror.set("lake", "{deletes: vector}");
    mirror.execute(TABLE).sync().execute("DELETE FROM t WHERE id = 1").sync();
    Path vector = LocalFileIO.path(deleteFiles().get(0).location());
    Files.write(vector, new byte[(int) Files.size(vector)]);

    mirror.execute("DELETE FROM t WHERE id = 2").expectCopies("public.t").assertMirrored();
  }

  @Test
  void rewritesNoFileForAPlainDefaultOnFormat3() {
    mirror.set("lake", "{deletes: vector}").execute(TABLE).sync();
    List<String> first = dataFiles();

    mirror.execute(
        """
        ALTER TABLE t ADD a int DEFAULT 7, ADD b text DEFAULT 'it''s', ADD c numeric(6,2) DEFAULT 1.5,
          ADD d date DEFAULT '2020-02-29', ADD e timestamptz DEFAULT '1969-01-01 12:00:00.5+02',
          ADD f bool DEFAULT true, ADD g real DEFAULT 0.1
        """);
    mirror.assertMirrored();
    mirror.execute(
        "ALTER TABLE t ALTER c TYPE numeric(9,2), ALTER a SET DEFAULT 8; ALTER TABLE t RENAME b TO z",
        "ALTER TABLE t DROP CONSTRAINT t_pkey; DELETE FROM t WHERE id = 3",
        "ALTER TABLE t ADD PRIMARY KEY (a, id); UPDATE t SET v = 1 WHERE id = 4");
    mirror.assertMirrored();

    assertThat(dataFiles()).containsAll(first);
    assertThat(mirror.rows("public.t")).hasSize(199).allMatch(row -> row.contains("|7|it's|1.50|"));

    mirror.set("lake", "{deletes: rewrite}").execute("DELETE FROM t WHERE id = 5").assertMirrored();
    assertThat(dataFiles()).doesNotContainAnyElementsOf(first);
  }

  @Test
  void keepsOutOfTheSchemaADefaultThatAReaderMayNotParse() {
    mirror.set("lake", "{deletes: vector}").execute(TABLE).sync();

    mirror.execute(
        """
        ALTER TABLE t ADD a float8 DEFAULT 'NaN', ADD b float8 DEFAULT '-0', ADD c date DEFAULT '0044-03-15 BC',
          ADD d timestamp DEFAULT 'infinity', ADD e int[] DEFAULT '{1}', ADD f text DEFAULT repeat('x', 1001)
        """);
    mirror.assertMirrored();

    assertThat(mirror.target("public.t").schema().columns())
        .extracting(Types.NestedField::initialDefault)
        .containsOnlyNulls();
  }

  @Tag("faults")
  @Test
  void dropsAPartitionColumnAfterExpiryHasRemovedTheUnusedSpecs() {
    mirror.set("lake", "{deletes: vector}").set("query-age", "1s").set("retention", "1s");
    mirror.set("tables", "{public.t: {partition-by: [v]}}").execute(TABLE).start().assertMirrored();
    mirror.execute("INSERT INTO t VALUES (0)").settle();
    TestMirror.waitFor(() -> mirror.target("public.t").specs().size() == 1);

    mirror.stop().execute("INSERT INTO t VALUES (-1); ALTER TABLE t DROP v").assertMirrored();
  }

  @Tag("faults")
  @Test
  void keepsAPuffinFileWhileAnyOfItsVectorsIsLive() throws IOException {
    mirror.set("lake", "{deletes: vector}").set("query-age", "1s").set("retention", "1s");
    mirror.set("tables", "{public.t: {partition-by: ['truncate(1000, id)']}}");
    mirror.execute(TABLE, "INSERT INTO t SELECT generate_series(1001, 1200)").sync();
    mirror.execute("DELETE FROM t WHERE id IN (1, 1001)").sync();
    putVectorsOfFirstRowsInOneFile();

    mirror.start().execute("DELETE FROM t WHERE id = 2").settle();
    long replacing = mirror.target("public.t").currentSnapshot().snapshotId();
    mirror.execute("INSERT INTO t VALUES (0)").settle();
    TestMirror.waitFor(() -> mirror.target("public.t").snapshot(replacing) == null);

    mirror.stop().assertMirrored();
  }

  @Tag("faults")
  @Test
  void erasesTheDefaultOfADroppedColumnFromTheTarget() {
    mirror
        .set("lake", "{deletes: vector}")
        .set("erase-within", "8s")
        .execute(TABLE)
        .start()
        .assertMirrored();
    mirror.execute("ALTER TABLE t ADD c text DEFAULT 'zz-private'").assertMirrored();

    mirror.execute("ALTER TABLE t DROP c").assertMirrored();

    Path target = LocalFileIO.path(mirror.target("public.t").location());
    TestMirror.waitFor(() -> LakeFiles.containing(target, "zz-priv").isEmpty());
  }

  /** As another tool's compaction of the deletes would. */
  private void putVectorsOfFirstRowsInOneFile() throws IOException {
    Table target = mirror.target("public.t");
    OutputFile shared = target.io().newOutputFile(target.location() + "/data/shared.puffin");
    DVFileWriter writer = new BaseDVFileWriter(() -> shared, path -> null);
    try (writer) {
      tasks()
          .forEach(task -> writer.delete(task.file().location(), 0, task.spec(), task.partition()));
    }
    RowDelta swap =
        target.newRowDelta().validateFromSnapshot(target.currentSnapshot().snapshotId());
    deleteFiles().forEach(swap::removeDeletes);
    writer.result().deleteFiles().forEach(swap::addDeletes);
    swap.commit();
  }

  private int format() {
    return TableUtil.formatVersion(mirror.target("public.t"));
  }

  /** Counts also those that no data file needs any more. */
  private String listedDeleteFiles() {
    return mirror.target("public.t").currentSnapshot().summary().get("total-delete-files");
  }

  private List<FileFormat> deleteFormats() {
    return deleteFiles().stream().map(ContentFile::format).toList();
  }

  private List<DeleteFile> deleteFiles() {
    return tasks().stream().flatMap(task -> task.deletes().stream()).toList();
  }

  private List<String> dataFiles() {
    return tasks().stream().map(task -> task.file().location()).toList();
  }

  private List<FileScanTask> tasks() {
    return ParquetFiles.plan(mirror.target("public.t"), Expressions.alwaysTrue());
  }
}
