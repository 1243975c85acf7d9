package dev.lockstep.sink.targets;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.json.Json;
import dev.lockstep.core.selection.TableLayout;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.value.Cells;
import dev.lockstep.core.value.ValueType;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.lake.LargeRows;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.lake.TargetSchema;
import dev.lockstep.sink.part.JsonWorkers;
import dev.lockstep.sink.part.Limits;
import dev.lockstep.sink.part.Parts;
import dev.lockstep.sink.part.Stores;
import dev.lockstep.sink.row.TargetRows;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TargetOutputTest {
  private static final List<Column> COLUMNS =
      List.of(
          new Column(1, "x", "x", ValueType.of(ValueType.Kind.DOUBLE), 1, 0, 100, 100, 100, null),
          new Column(
              2, "doc", "doc", ValueType.of(ValueType.Kind.STRING), 1, 0, 102, 102, 102, null));
  private static final Shape SHAPE =
      new Shape(COLUMNS, List.of(new Shape.Version(List.of(), 104, false)), 105);

  @TempDir Path folder;

  @Test
  void aLargeRowHasAFileToItselfInItsPartition() {
    String large = "x".repeat(5 << 20);
    List<DataFile> files =
        write(
            List.of(
                row(Double.NaN, "a"),
                row(Double.NaN, large),
                row(null, "b"),
                row(Double.NaN, "c")));

    assertThat(files)
        .map(
            file ->
                file.partition().get(0, Double.class)
                    + " "
                    + file.recordCount()
                    + " "
                    + LargeRows.isIn(file))
        .containsExactlyInAnyOrder("NaN 1 true", "NaN 2 false", "null 1 false");
    assertThat(files).allMatch(file -> file.lowerBounds().containsKey(102) != LargeRows.isIn(file));
  }

  @Test
  void longValuesEndAFileHoweverWellTheyCompress() {
    List<DataFile> files = write(Collections.nCopies(40, row(1.0, "x".repeat(1 << 20))));

    assertThat(files).hasSizeGreaterThan(1);
    assertThat(files.stream().mapToLong(DataFile::recordCount).sum()).isEqualTo(40);
    assertThat(files.subList(1, files.size())).allMatch(LargeRows::isIn);
  }

  private List<DataFile> write(List<Cells> rows) {
    try (Lake lake = Lake.open(new LakeSettings("m", "", folder, Map.of(), "lockstep"))) {
      TableEdit edit = new TableEdit(new Targets(lake).open(1, null, TableLayout.DEFAULT));
      edit.setSchema(TargetSchema.of(SHAPE, 1));
      edit.table().updateSpec().addField("_x", Expressions.ref("x")).commit();
      Stores stores = Stores.ofTarget(edit.table());
      Parts parts = new Parts(stores, new JsonWorkers(stores), Limits.USUAL, edit.table());
      TargetOutput output = TargetOutput.laidOut(edit.table(), parts);
      TargetOutput.Written written =
          output.write(
              stores.target(), new TargetRows(SHAPE, 1), writer -> rows.forEach(writer::write));
      return output.files(Json.read(Json.write(written), TargetOutput.Written.class));
    }
  }

  private static Cells row(Double x, String doc) {
    Cells row = new Cells(2);
    row.set(0, x, null);
    row.set(1, doc, null);
    return row;
  }
}
