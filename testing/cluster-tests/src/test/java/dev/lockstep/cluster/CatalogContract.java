package dev.lockstep.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lockstep.cli.query.LakeQuery;
import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.json.Json;
import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.SourceHistory;
import dev.lockstep.job.EmbeddedJob;
import dev.lockstep.job.Goal;
import dev.lockstep.mirror.config.ConfigFile;
import dev.lockstep.sink.copy.CopyProgress;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Journal;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.parquet.Row;
import dev.lockstep.sink.targets.Targets;
import dev.lockstep.sink.trial.Lack;
import dev.lockstep.sink.trial.WriteTrial;
import dev.lockstep.testkit.TestDatabase;
import dev.lockstep.testkit.TestPostgres;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.view.View;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;

/** What Lockstep needs from a catalog and its store. Each subclass supplies one. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class CatalogContract {
  private static final Schema SPARSE =
      new Schema(
          Types.NestedField.optional(700, "id", Types.LongType.get()),
          Types.NestedField.optional(
              30, "tags", Types.ListType.ofOptional(9001, Types.StringType.get())));

  private final List<Lake> opened = new ArrayList<>();
  private int mirrors;

  abstract LakeSettings settings(String mirror, String prefix);

  /** The location of every file in the store. */
  abstract List<String> files() throws IOException;

  /** What the catalog does not offer, and a mirror has to do without. */
  Set<Lack> lacks() {
    return Set.of();
  }

  /** The highest format of tables that it takes. */
  int format() {
    return 3;
  }

  /** Whether it can give a table a second name, as a rename by Glue does for a moment. */
  boolean registersTables() {
    return true;
  }

  @AfterEach
  void closeLakes() {
    opened.forEach(Lake::close);
    opened.clear();
  }

  @Test
  void journalIsReadBackByAnotherProcess() {
    Lake lake = newMirror();
    assertThat(Lake.exists(lake.settings())).isFalse();
    for (int number = 0; number <= 8; number++) {
      lake.batches().append(batch(number), 7);
    }

    Journal<Batch> journal = open(lake.settings()).batches();
    assertThat(Lake.exists(lake.settings())).isTrue();
    assertThat(journal.latest()).contains(batch(8));
    assertThat(journal.get(7)).contains(batch(7));
    assertThat(journal.get(6)).isEmpty();
  }

  @Test
  void writeTrialNamesWhatIsLackingAndLeavesNoTable() throws IOException {
    Lake lake = newMirror();
    List<String> before = tableFiles();

    assertThat(WriteTrial.run(lake, format(), false))
        .isEqualTo(new WriteTrial.Result(Optional.empty(), lacks()));

    if (!lacks().contains(Lack.CLEANING)) {
      assertThat(tableFiles()).containsExactlyInAnyOrderElementsOf(before);
    }
    assertThat(((SupportsNamespaces) lake.catalog()).listNamespaces())
        .filteredOn(namespace -> namespace.toString().startsWith(lake.namespace().toString()))
        .isEqualTo(lacks().contains(Lack.DROPPING_VIEWS) ? List.of(lake.namespace()) : List.of());
  }

  @Test
  void staleWriterIsFenced() {
    Lake stale = newMirror();
    stale.batches().append(batch(0), 0);
    open(stale.settings()).batches().append(batch(1), 0);

    assertThatThrownBy(() -> stale.batches().append(batch(1), 0))
        .isInstanceOf(LockstepException.class)
        .hasMessageContaining("is at 1");
  }

  @Test
  void editFailsIfAnotherCommitGotInBetween() {
    Lake lake = newMirror();
    Table table = sparseTable(lake);
    TableEdit late = new TableEdit(table);
    append(late, Row.of(1L, List.of("late")));
    TableEdit early = new TableEdit(open(lake.settings()).find(lake.parkedId(1)).orElseThrow());
    append(early, Row.of(2L, List.of("early")));
    early.commit();

    assertThatThrownBy(late::commit).isInstanceOf(CommitFailedException.class);
    table.refresh();
    assertThat(ids(table)).containsExactly(2L);
  }

  @Test
  void editKeepsItsFieldIdsAndLandsAsOneCommit() {
    Lake lake = newMirror();
    TableEdit edit = new TableEdit(sparseTable(lake));
    append(edit, Row.of(1L, List.of("a")));
    long first = edit.table().currentSnapshot().snapshotId();
    // A new field whose id is below the highest so far, and a name that moves to it.
    Schema changed =
        new Schema(
            Types.NestedField.optional(700, "renamed", Types.LongType.get()),
            Types.NestedField.optional(5, "id", Types.StringType.get()));
    edit.setSchema(changed);
    append(edit, Row.of(2L, "b"));
    edit.setProperty("mark", 2);
    Table seen = open(lake.settings()).find(lake.parkedId(1)).orElseThrow();
    assertThat(ids(seen)).isEmpty();

    edit.commit();

    seen.refresh();
    assertThat(seen.schema().asStruct()).isEqualTo(changed.asStruct());
    if (!lacks().contains(Lack.HISTORY)) {
      assertThat(seen.schemas().get(seen.snapshot(first).schemaId()).asStruct())
          .isEqualTo(SPARSE.asStruct());
    }
    assertThat(seen.currentSnapshot().snapshotId())
        .isEqualTo(edit.table().currentSnapshot().snapshotId());
    assertThat(seen.properties()).containsEntry("mark", "2");
    assertThat(ids(seen)).containsExactlyInAnyOrder(1L, 2L);
  }

  @Test
  void tableMovesBetweenNamespacesWithItsFiles() {
    assumeFalse(lacks().contains(Lack.MOVES));
    Lake lake = newMirror();
    TableEdit edit = new TableEdit(sparseTable(lake));
    append(edit, Row.of(1L, List.of()));
    edit.commit();
    TableIdentifier named = TableIdentifier.of(lake.settings().prefix() + "public", "orders");

    lake.ensureNamespace(named.namespace());
    lake.catalog().renameTable(lake.parkedId(1), named);

    assertThat(lake.find(lake.parkedId(1))).isEmpty();
    Table moved = lake.find(named).orElseThrow();

    assertThat(ids(moved)).containsExactly(1L);
  }

  @Test
  void renameThatLeftBothNamesIsCompleted() {
    assumeTrue(registersTables());
    Lake lake = newMirror();
    TableEdit edit = new TableEdit(sparseTable(lake));
    append(edit, Row.of(1L, List.of()));
    edit.commit();
    String metadata = TableUtil.metadataFileLocation(lake.find(lake.parkedId(1)).orElseThrow());
    LakeName name = new LakeName(lake.settings().prefix() + "public", "orders");
    lake.ensureNamespace(name.target().namespace());
    Targets targets = new Targets(lake);

    lake.catalog().registerTable(name.target(), metadata);
    targets.park(1, name);
    assertThat(lake.find(name.target())).isEmpty();

    lake.catalog().registerTable(name.target(), metadata);
    targets.unpark(1, name);
    assertThat(lake.find(lake.parkedId(1))).isEmpty();
    assertThat(ids(lake.find(name.target()).orElseThrow())).containsExactly(1L);
  }

  @Test
  void viewIsReplacedInPlace() {
    assumeFalse(lacks().contains(Lack.VIEWS));
    Lake lake = newMirror();
    TableIdentifier id = TableIdentifier.of(lake.settings().prefix() + "public_live", "orders");
    lake.ensureNamespace(id.namespace());
    for (String sql : List.of("SELECT 1", "SELECT 2")) {
      lake.views()
          .orElseThrow()
          .buildView(id)
          .withSchema(SPARSE)
          .withDefaultNamespace(lake.namespace())
          .withProperties(lake.ownership(1))
          .withQuery("trino", sql)
          .withQuery("spark", sql)
          .createOrReplace();
    }

    View view = open(lake.settings()).views().orElseThrow().loadView(id);
    assertThat(view.sqlFor("spark").sql()).isEqualTo("SELECT 2");
    assertThat(lake.owns(view.properties())).isTrue();
  }

  @Test
  void documentsAreOverwrittenAndMayBeAbsent() {
    Documents<CopyProgress> documents = CopyProgress.in(newMirror());
    assertThat(documents.get(1)).isEmpty();
    CopyProgress later = new CopyProgress(1, 20, 2, 3, null);
    documents.put(1, new CopyProgress(1, 10, 1, 3, "a lock"));
    documents.put(1, later);
    assertThat(documents.get(1)).contains(later);
    documents.delete(1);
    documents.delete(1);
    assertThat(documents.get(1)).isEmpty();
  }

  @Test
  void destroyRemovesOneMirrorAndLeavesItsNeighbour() throws IOException {
    Lake doomed = open(settings("twin", ""));
    Lake neighbour = open(settings("twin_2", ""));
    List<String> kept = List.of();
    for (Lake lake : List.of(neighbour, doomed)) {
      kept = files();
      lake.batches().append(batch(0), 0);
      sparseTable(lake);
      CopyProgress.in(lake).put(1, new CopyProgress(1, 1, 1, 1, null));
    }
    assertThatThrownBy(() -> doomed.find(neighbour.parkedId(1)))
        .hasMessageContaining("does not belong");
    assertThat(files()).hasSizeGreaterThan(kept.size());

    doomed.destroy();

    assertThat(Lake.exists(doomed.settings())).isFalse();
    assertThat(files()).containsAll(kept);
    if (!lacks().contains(Lack.CLEANING)) {
      assertThat(files()).hasSameSizeAs(kept);
    }
    assertThat(open(neighbour.settings()).batches().latest()).contains(batch(0));
  }

  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void mirrorFollowsItsSourceAndIsRemoved() throws IOException {
    try (TestDatabase source = TestPostgres.shared().newDatabase()) {
      source.execute(
          """
        CREATE TABLE orders (id int PRIMARY KEY, total int, big text); ALTER TABLE orders ALTER big SET STORAGE EXTERNAL;
        INSERT INTO orders VALUES (1, 1, repeat('x', 9000)), (2, 2, ''); CREATE TABLE "é" AS SELECT 1 AS id""");
      Lake lake = open(settings("east", "east_"));
      Command mirror = command(source, lake.settings());
      sync(mirror, Goal.SYNC);
      source.execute(
          "UPDATE orders SET total = 1000 WHERE id = 1",
          "ALTER TABLE orders RENAME TO sales; ALTER TABLE sales ADD tax int DEFAULT 10; DROP TABLE \"é\"");
      sync(mirror, Goal.SYNC);
      source.execute("DELETE FROM sales WHERE id = 2; INSERT INTO sales VALUES (3, 200, '', 20)");
      sync(mirror, Goal.CAPTURE);

      assertThat(lake.latestRound().failures()).isEmpty();
      assertThat(query(lake, "SELECT sum(total + tax + length(big)) FROM east_public_live.sales"))
          .containsExactly("10230");
      assertThat(
              query(
                  lake,
                  "SELECT count(*) FROM east_public_changes.sales WHERE _op = 'C' AND NOT _update"))
          .as("copies")
          .containsExactly("1");
      assertThat(lake.internalTables()).anyMatch(id -> id.name().matches(".*table_[12]"));

      assertThat(lake.destroy().stream().anyMatch(line -> line.contains("view")))
          .isEqualTo(lacks().contains(Lack.DROPPING_VIEWS));
      assertThat(lake.catalog().tableExists(TableIdentifier.of("east_public", "sales"))).isFalse();
    }
  }

  /** The first column of each row. */
  static List<String> query(Lake lake, String sql) {
    try (LakeQuery query = new LakeQuery(lake)) {
      return query.rows(sql).stream().map(row -> row.get(0)).toList();
    }
  }

  /** A REST catalog's view keeps its earlier metadata files. */
  private List<String> tableFiles() throws IOException {
    return files().stream().filter(file -> !file.endsWith(".gz.metadata.json")).toList();
  }

  /** In this process, which saves the start of a JVM. */
  static void sync(Command mirror, Goal goal) {
    try (EmbeddedJob job = EmbeddedJob.start(ConfigFile.load(mirror.config()), goal)) {
      job.await();
    }
  }

  static Command command(TestDatabase source, LakeSettings lake) throws IOException {
    return command(source, lake, Map.of());
  }

  static Command command(TestDatabase source, LakeSettings lake, Map<String, String> more)
      throws IOException {
    Map<String, Object> config = new HashMap<>(more);
    config.putAll(
        Map.of(
            "name",
            lake.mirror(),
            "source",
            Map.of("url", source.url()),
            "lake",
            Map.of(
                "prefix",
                lake.prefix(),
                "upkeep",
                lake.housekeeping().byCatalog() ? "catalog" : "lockstep",
                lake.path() == null ? "catalog" : "path",
                lake.path() == null ? lake.catalog() : lake.path().toString()),
            "visibility-delay",
            "0s"));
    return new Command(Json.write(config), Map.of());
  }

  private Lake newMirror() {
    mirrors++;
    return open(settings("mirror_" + mirrors, "m" + mirrors + "_"));
  }

  Lake open(LakeSettings settings) {
    Lake lake = Lake.open(settings);
    opened.add(lake);
    return lake;
  }

  private static Table sparseTable(Lake lake) {
    Table table = lake.findOrCreate(lake.parkedId(1), new Schema(), lake.ownership(1));
    TableEdit edit = new TableEdit(table);
    edit.setSchema(SPARSE);
    edit.table().newAppend().commit();
    edit.commit();
    return table;
  }

  private static void append(TableEdit edit, Row row) {
    edit.table().newAppend().appendFile(ParquetFiles.write(edit.table(), List.of(row))).commit();
  }

  private static List<Long> ids(Table table) {
    List<Long> ids = new ArrayList<>();
    for (FileScanTask task : ParquetFiles.plan(table, Expressions.alwaysTrue())) {
      ParquetFiles.read(
          table.io(), task.file(), table.schema(), row -> ids.add(row.get(0, Long.class)));
    }
    return ids;
  }

  private static Batch batch(long number) {
    Boundary end =
        new Boundary(number, 0, new SourceHistory(1, "1", 1, 15), number, null, 1, List.of(), 0);
    return new Batch(end, Instant.EPOCH, Map.of(), Map.of(), List.of());
  }
}
