package dev.lockstep.sink.view;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.Mark;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.value.ValueType;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.lake.TargetSchema;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.ViewCatalog;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.view.View;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How views are kept in the catalog. What their SQL answers is tested in the module engines. */
class ViewsTest {
  private static final LakeName NAME = new LakeName("public", "orders");
  private static final Shape SHAPE =
      new Shape(
          List.of(
              new Column(
                  1, "id", "id", ValueType.of(ValueType.Kind.INT), 1, 0, 100, 100, 100, null)),
          List.of(new Shape.Version(List.of(1), 0, false)),
          102);

  @TempDir private Path folder;
  private Lake lake;
  private ViewCatalog catalog;
  private Views views;

  @BeforeEach
  void open() {
    lake = Lake.open(new LakeSettings("shop", "", folder, Map.of(), "lakehouse"));
    catalog = lake.views().orElseThrow();
    views = new Views(lake);
  }

  @AfterEach
  void close() {
    lake.close();
  }

  @Test
  void aViewHasBothDialectsAndIsMarkedAsOurs() {
    views.publish(appliedAt(1));

    View view = catalog.loadView(NAME.liveView());
    assertThat(view.sqlFor("spark").sql()).contains("`public`.`orders`.`snapshot_id_1001`");
    assertThat(view.sqlFor("trino").sql())
        .contains("\"lakehouse\".\"public\".\"orders\" FOR VERSION AS OF 1001");
    assertThat(view.properties()).containsAllEntriesOf(lake.ownership(7));
  }

  @Test
  void publishingTheSameAgainCommitsNothing() throws IOException {
    views.publish(appliedAt(1));
    views.putFeed(appliedAt(1));
    List<Path> before = viewFiles();

    views.publish(appliedAt(1));
    views.putFeed(appliedAt(2));

    assertThat(viewFiles()).hasSize(2).isEqualTo(before);
  }

  @Test
  void metadataLevelsOffAndGoesWithTheView() throws IOException {
    IntStream.rangeClosed(1, 20).forEach(batch -> views.publish(appliedAt(batch)));

    assertThat(viewFiles()).hasSize(5);
    assertThat(catalog.loadView(NAME.liveView()).versions()).hasSize(1);

    views.remove(NAME);
    views.remove(NAME);
    assertThat(catalog.viewExists(NAME.liveView())).isFalse();
    assertThat(viewFiles()).isEmpty();
  }

  @Test
  void refusingReplacesOnlyTheViewsThatExist() {
    views.publish(appliedAt(1));

    views.refuse(NAME, "it is moving");

    View stub = catalog.loadView(NAME.liveView());
    assertThat(stub.sqlFor("trino").sql()).contains("it is moving").doesNotContain("FROM");
    assertThat(stub.schema().columns()).extracting(Types.NestedField::name).containsExactly("id");
    assertThat(catalog.viewExists(NAME.changeFeed())).isFalse();
  }

  @Test
  void whatIsSomeoneElsesIsLeftAlone() {
    Schema schema = TargetSchema.of(SHAPE, 1);
    catalog
        .buildView(NAME.liveView())
        .withSchema(schema)
        .withDefaultNamespace(Namespace.of("public"))
        .withQuery("spark", "SELECT 1")
        .create();
    lake.catalog().createTable(NAME.changeFeed(), schema);

    assertThatThrownBy(() -> views.publish(appliedAt(1))).hasMessageContaining("does not belong");
    assertThatThrownBy(() -> views.putFeed(appliedAt(1))).hasMessageContaining("does not belong");
    views.refuse(NAME, "it is moving");
    views.remove(NAME);

    assertThat(catalog.loadView(NAME.liveView()).sqlFor("spark").sql()).isEqualTo("SELECT 1");
    assertThat(lake.catalog().tableExists(NAME.changeFeed())).isTrue();
  }

  private static AppliedTable appliedAt(long batch) {
    return new AppliedTable(
        7, NAME, new Mark(batch, batch, 1), batch, 1000 + batch, SHAPE, null, List.of(), 0);
  }

  private List<Path> viewFiles() throws IOException {
    try (Stream<Path> files =
        Files.walk(LocalFileIO.path(lake.ownFolder().orElseThrow() + "/views"))) {
      return files.filter(Files::isRegularFile).sorted().toList();
    }
  }
}
