package dev.lockstep.job;

import static dev.lockstep.testkit.ReleasedSamples.fields;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.core.json.Json;
import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.selection.DeleteMode;
import dev.lockstep.core.selection.TableLayout;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Mark;
import dev.lockstep.core.state.Shape;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.commit.DdlEntry;
import dev.lockstep.sink.commit.DdlHistory;
import dev.lockstep.sink.copy.CopyProgress;
import dev.lockstep.sink.copy.StagedCopy;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.lake.TargetSchema;
import dev.lockstep.sink.lake.Watermarks;
import dev.lockstep.sink.parquet.Row;
import dev.lockstep.sink.targets.Layouts;
import dev.lockstep.sink.targets.Targets;
import dev.lockstep.sink.upkeep.Erasure;
import dev.lockstep.sink.upkeep.Leases;
import dev.lockstep.sink.view.Views;
import dev.lockstep.testkit.ReleasedSamples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.SortField;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/**
 * A lake of layout 1, put together from the schemas, properties, rows and side files that a release
 * stored. Everything must be found under the name and in the place that it had.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ReleasedLakeTest {
  private static final LakeName ORDERS = new LakeName("public", "orders");
  private static final LakeName EVENTS = new LakeName("public", "events");

  private Path folder;
  private Lake lake;
  private JsonNode tables;

  @BeforeAll
  void restore(@TempDir Path temporary) {
    folder = temporary;
    lake = Lake.open(new LakeSettings("shop", "", folder, Map.of(), "lockstep"));
    tables = sample("tables");
    tables.properties().forEach(table -> restore(table.getKey(), table.getValue()));
  }

  @AfterAll
  void close() {
    lake.close();
  }

  @Test
  void journalsGiveTheirLatestDocuments() {
    assertThat(batch().number()).isEqualTo(26);
    assertThat(lake.latestRound().number()).isEqualTo(13);
    assertThat(lake.rounds().numberAt(Instant.parse("2100-01-01T00:00:00Z"))).hasValue(13);
  }

  @Test
  void watermarksTellWhatWasVisibleWhen() {
    Watermarks.Published published = new Watermarks(lake).read();

    assertThat(published.batch()).isEqualTo(26);
    assertThat(published.newest(1)).isEqualTo(new Mark(25, 24, 22));
    assertThat(published.visible(1, Instant.ofEpochSecond(1798543111)))
        .contains(new Mark(24, 20, 22));
  }

  @Test
  void ddlRecordsLoseNoField() {
    Map<Long, DdlEntry> entries = new HashMap<>();
    new DdlHistory(lake).read(0, 26).forEach(entry -> entries.put(entry.sequence(), entry));

    assertThat(tables.get("lockstep_shop.ddl_history").get("rows"))
        .hasSize(13)
        .allSatisfy(
            row -> {
              DdlEntry entry = entries.get(row.get(1).asLong());
              assertThat(entry.batch()).isEqualTo(row.get(0).asLong());
              assertThat(entry.commit().lsn()).isEqualTo(row.get(2).asLong());
              assertThat(entry.commit().xid()).isEqualTo(row.get(4).asLong());
              assertThat(entry.table()).isEqualTo(row.get(5).asInt());
              assertThat(fields(Json.read(Json.write(entry.record()), Object.class)))
                  .containsAll(fields(Json.read(row.get(11).asText(), Object.class)));
            });
  }

  @Test
  void aShapeGivesTheNamesAndFieldIdsThatItsFilesHave() {
    Shape orders = batch().end().table(1).orElseThrow().shape();

    assertThat(ChangelogSchema.of(orders.columns()).columns())
        .containsAll(changelog().schema().columns());
    assertThat(TargetSchema.of(orders, 3).asStruct())
        .isEqualTo(target(1, ORDERS).schema().asStruct());
    assertThat(TargetSchema.of(batch().end().table(2).orElseThrow().shape(), 1).asStruct())
        .isEqualTo(target(2, EVENTS).schema().asStruct());
  }

  @Test
  void aChangelogKnowsWhatItHasAndWhatWasTrimmed() {
    DataFile file = ParquetFiles.write(changelog(), List.of());
    TableEdit edit = new TableEdit(changelog());
    Changelogs.appendOnce(edit, 25, List.of(FileStatistics.toJson(file)));
    edit.change(builder -> builder.setProperties(texts(sample("trimmed-changelog-properties"))));

    assertThat(edit.table().currentSnapshot()).isNull();
    assertThat(Changelogs.trimmedUpTo(edit.table())).isEqualTo(4);
    assertThat(Changelogs.trimmedLsn(edit.table())).isEqualTo(26535664);
  }

  @Test
  void aTargetHasItsPositionFromTheCommitThatRecordedIt() {
    Table staged = new TableEdit(target(2, EVENTS)).table();

    staged.newAppend().commit();
    assertThat(Targets.position(staged)).isEqualTo(Targets.Position.START);
    staged.newAppend().commit();
    assertThat(Targets.position(staged))
        .isEqualTo(new Targets.Position(new Mark(15, 2, 15), 36, 1));
  }

  @Test
  void aLayoutFollowsItsColumnThroughARename() {
    Table target = target(1, ORDERS);
    TableEdit edit = new TableEdit(target);
    Layouts.stage(
        edit,
        new Schema(Types.NestedField.optional(100, "number", Types.IntegerType.get())),
        new TableLayout(List.of(), List.of("id"), Map.of(), DeleteMode.POSITION));

    assertThat(Layouts.of(target))
        .isEqualTo(
            new TableLayout(
                List.of("bucket(2, id)"),
                List.of("id desc"),
                Map.of("comment", "sales"),
                DeleteMode.POSITION));
    assertThat(edit.table().sortOrder().fields()).extracting(SortField::sourceId).containsOnly(100);
  }

  @Test
  void aViewKnowsItsEarlierFiles() throws IOException {
    Map<String, String> properties = texts(sample("view-properties"));
    List<Path> earlier =
        properties.get("lockstep.previous-files").lines().map(LocalFileIO::path).toList();
    for (Path file : earlier) {
      Files.createDirectories(file.getParent());
      Files.createFile(file);
    }
    lake.ensureNamespace(EVENTS.liveView().namespace());
    lake.views()
        .orElseThrow()
        .buildView(EVENTS.liveView())
        .withSchema(new Schema())
        .withDefaultNamespace(EVENTS.liveView().namespace())
        .withQuery("trino", "SELECT 1")
        .withLocation(LocalFileIO.location(earlier.get(0).getParent().getParent()))
        .withProperties(properties)
        .create();

    new Views(lake).remove(EVENTS);

    assertThat(earlier).hasSize(2).noneMatch(Files::exists);
  }

  @Test
  void sideFilesAreInTheirFolders() throws IOException {
    place("lease", "leases/dev.json");
    place("unerased", "unerased/1.json");
    place("progress", "progress/9.json");
    place("staged-copy", "copies/first.json");
    place("note-resync", "notes/first.json");

    assertThat(new Leases(lake).all()).isEqualTo(Map.of("dev", 4L));
    assertThat(Erasure.obstacles(lake, batch(), lake.latestRound()))
        .contains("cannot compact public.orders: the store is busy");
    assertThat(CopyProgress.in(lake).get(9).orElseThrow().fraction()).isEqualTo(0.25);
    assertThat(StagedCopy.in(lake).get("first").orElseThrow().files()).containsOnlyKeys(16392L);
    assertThat(new Documents<>(lake, Documents.NOTES, Object.class).get("first")).isPresent();
  }

  private Batch batch() {
    return lake.batches().latest().orElseThrow();
  }

  private Table changelog() {
    return lake.find(lake.changelogId(1)).orElseThrow();
  }

  private Table target(int id, LakeName name) {
    return new Targets(lake).find(id, name).orElseThrow();
  }

  private JsonNode sample(String name) {
    return Json.read(
        ReleasedSamples.json(name).replace("file:///lake", LocalFileIO.location(folder)),
        JsonNode.class);
  }

  private void place(String sample, String path) throws IOException {
    Path file = folder.resolve("lockstep_shop").resolve(path);
    Files.createDirectories(file.getParent());
    Files.writeString(file, ReleasedSamples.json(sample));
  }

  private void restore(String name, JsonNode stored) {
    TableIdentifier id = TableIdentifier.parse(name);
    Schema schema = SchemaParser.fromJson(stored.get("schema"));
    lake.ensureNamespace(id.namespace());
    TableEdit edit =
        new TableEdit(
            lake.catalog()
                .buildTable(id, new Schema())
                .withProperties(texts(stored.get("properties")))
                .create());
    edit.setSchema(schema);
    List<Row> rows = new ArrayList<>();
    stored.get("rows").forEach(values -> rows.add(row(schema, values)));
    if (!rows.isEmpty()) {
      edit.table().newAppend().appendFile(ParquetFiles.write(edit.table(), rows)).commit();
    }
    edit.commit();
  }

  private static Row row(Schema schema, JsonNode values) {
    Row row = new Row(values.size());
    for (int i = 0; i < values.size(); i++) {
      Type.TypeID type = schema.columns().get(i).type().typeId();
      Class<?> form = type == Type.TypeID.STRING ? String.class : type.javaClass();
      row.set(i, Json.mapper().convertValue(values.get(i), form));
    }
    return row;
  }

  private static Map<String, String> texts(JsonNode object) {
    Map<String, String> texts = new HashMap<>();
    object.properties().forEach(field -> texts.put(field.getKey(), field.getValue().asText()));
    return texts;
  }
}
