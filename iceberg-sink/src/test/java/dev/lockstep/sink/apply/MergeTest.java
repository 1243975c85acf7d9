package dev.lockstep.sink.apply;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.selection.TableLayout;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.value.Cells;
import dev.lockstep.core.value.ValueType;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.lake.TargetSchema;
import dev.lockstep.sink.parquet.Row;
import dev.lockstep.sink.part.JsonWorkers;
import dev.lockstep.sink.part.Limits;
import dev.lockstep.sink.part.Parts;
import dev.lockstep.sink.part.Stores;
import dev.lockstep.sink.targets.DivergedException;
import dev.lockstep.sink.targets.TargetFile;
import dev.lockstep.sink.targets.TargetFiles;
import dev.lockstep.sink.targets.TargetOutput;
import dev.lockstep.sink.targets.Targets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.DataWriter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Random changes against a list of rows, under limits so low that work is split and spilled. */
class MergeTest {
  private static final Map<String, Limits> LIMITS =
      Map.of(
          "usual", Limits.USUAL,
          "buckets", new Limits(1, 1500, 20, 2000, 500),
          "filtered buckets", new Limits(1, 1500, 10_000, 2000, 1 << 20),
          "few deletes", new Limits(1400, 1500, 10_000, 2000, 1 << 20));
  private static final ValueType INT = ValueType.of(ValueType.Kind.INT);
  private static final List<Column> COLUMNS =
      List.of(
          new Column(1, "id", "id", INT, 1, 0, 100, 100, 100, null),
          new Column(2, "a", "a", INT, 1, 0, 102, 102, 102, null),
          new Column(3, "b", "b", INT, 1, 0, 104, 104, 104, null));

  @TempDir Path folder;
  private final List<List<Integer>> model = new ArrayList<>();
  private Lake lake;
  private JsonWorkers workers;
  private TableForm form;
  private Table target;
  private long sequence;

  @AfterEach
  void closeLake() {
    lake.close();
  }

  @ParameterizedTest
  @CsvSource({
    "1, true, usual, false",
    "2, true, buckets, true",
    "3, true, filtered buckets, false",
    "4, true, few deletes, false",
    "5, false, usual, true",
    "6, false, buckets, false",
    "7, false, filtered buckets, false",
    "8, false, few deletes, false"
  })
  void equalsTheModel(long seed, boolean keyed, String limits, boolean laidOut) throws IOException {
    Random random = new Random(seed);
    create(keyed, laidOut);
    for (int round = 0; round < 4; round++) {
      List<DataFile> files = new ArrayList<>(List.of(file(randomChanges(random))));
      if (limits.equals("few deletes")) {
        model.add(List.of(1000 + round, 0, 0));
        files.add(file(List.of(change(ChangelogSchema.INSERT, null, 1000 + round, 0, 0))));
      } else {
        // Another tool's compaction may part an update's delete from its insert.
        List<Row> changes = randomChanges(random);
        Collections.shuffle(changes, random);
        files.add(file(changes.subList(0, 40)));
        files.add(file(changes.subList(40, changes.size())));
      }
      Collections.shuffle(files, random);
      merge(files, LIMITS.get(limits));
      assertTargetEqualsModel();
    }
    assertThat(workers.partsDone() == 0).isEqualTo(limits.equals("usual"));
    assertThat(dataFolder()).noneMatch(name -> name.endsWith(".tmp"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"usual", "buckets", "filtered buckets"})
  void aDeleteThatFindsNoRowIsDivergence(String limits) {
    create(true, false);
    merge(List.of(file(randomChanges(new Random(1)))), Limits.USUAL);
    DataFile stray = file(List.of(change(ChangelogSchema.DELETE, null, -1, null, null)));

    assertThatThrownBy(() -> merge(List.of(stray), LIMITS.get(limits)))
        .isInstanceOf(DivergedException.class)
        .hasMessageContaining(" 1 rows");
  }

  @Test
  void insertsAndDeletesOpenNoFileThatCannotHoldTheirKeys() {
    create(true, false);
    merge(List.of(file(List.of(change(ChangelogSchema.INSERT, null, 1, 0, 0)))), Limits.USUAL);
    target.io().deleteFile(new TargetFiles(target).all().get(0).data().location());

    for (Limits limits : LIMITS.values()) {
      merge(List.of(file(List.of(change(ChangelogSchema.INSERT, null, 2, 0, 0)))), limits);
      merge(List.of(file(List.of(change(ChangelogSchema.DELETE, null, 2, null, null)))), limits);
      assertThat(new TargetFiles(target).all()).hasSize(1);
    }
  }

  @Test
  void aFailedPartLeavesNoFileOfTheOthers() throws IOException {
    Random random = new Random(9);
    create(true, false);
    merge(List.of(file(randomChanges(random))), Limits.USUAL);
    List<DataFile> files = List.of(file(randomChanges(random)), file(randomChanges(random)));
    List<String> before = dataFolder();

    for (int parts = 0; ; parts++) {
      workers.failAfter(parts);
      try {
        merge(files, LIMITS.get("buckets"));
        assertThat(parts).isGreaterThan(5);
        break;
      } catch (LockstepException e) {
        assertThat(dataFolder()).containsExactlyInAnyOrderElementsOf(before);
      }
    }
    assertTargetEqualsModel();
  }

  @Test
  void aSearchForValuesReadsOnlyTheirPagesAndKeepsToItsAllowance() {
    create(true, false);
    target
        .updateProperties()
        .set(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, "8000")
        .set(TableProperties.PARQUET_PAGE_ROW_LIMIT, "100")
        .commit();
    merge(
        List.of(
            file(
                IntStream.range(0, 5000)
                    .mapToObj(id -> change(ChangelogSchema.INSERT, null, id, -id, id))
                    .toList())),
        Limits.USUAL);
    DataFile update =
        file(
            List.of(
                change(ChangelogSchema.DELETE, null, 4321, null, null),
                change(ChangelogSchema.INSERT, "2", 4321, null, 0)));

    List<Object> found = new ArrayList<>();
    try (UnchangedValues values = search(update, new Allowance(10_000, 1000, 100))) {
      values.fill(0, 1, COLUMNS, new Cells(3), row -> found.add(row.value(1)));
    }
    assertThat(found).containsExactly(-4321);
    for (Allowance tooLittle :
        List.of(
            new Allowance(5000, 6000, 100),
            new Allowance(10_000, 1, 100),
            new Allowance(10_000, 6000, 1))) {
      assertThatThrownBy(() -> search(update, tooLittle))
          .isInstanceOf(Allowance.ExceededException.class);
    }
  }

  private UnchangedValues search(DataFile update, Allowance allowance) {
    return UnchangedValues.find(
        form,
        new Changes(target.io(), List.of(update), Changes.Filter.after(0)),
        target.io(),
        () -> new TargetFiles(target).refs(form.skippingFields()),
        (file, position) -> true,
        allowance,
        2000);
  }

  private void create(boolean keyed, boolean laidOut) {
    Shape.Version version = new Shape.Version(keyed ? List.of(1) : List.of(), 0, false);
    form = new TableForm(new Shape(COLUMNS, List.of(version), 106), 1, false);
    lake = Lake.open(new LakeSettings("m", "", folder, Map.of(), "lockstep"));
    target = new Targets(lake).open(1, null, TableLayout.DEFAULT);
    workers = new JsonWorkers(Stores.ofTarget(target));
    TableEdit edit = new TableEdit(target);
    edit.setSchema(TargetSchema.of(form.shape(), 1));
    edit.commit();
    target.refresh();
    if (laidOut) {
      target.updateSpec().addField(Expressions.bucket("id", 2)).commit();
      target.replaceSortOrder().desc("a").commit();
    }
  }

  private void merge(List<DataFile> files, Limits limits) {
    TargetFiles stored = new TargetFiles(target);
    Parts parts = new Parts(Stores.ofTarget(target), workers, limits, target);
    Changes changes = new Changes(target.io(), files, Changes.Filter.after(0));
    parts.writeFor(
        new TableEdit(target),
        () -> {
          new Merge(form, changes, stored, parts).run(TargetOutput.laidOut(target, parts));
          stored.stage(target, parts, Map.of());
        });
    target.refresh();
  }

  private void assertTargetEqualsModel() {
    List<List<Object>> rows = new ArrayList<>();
    for (TargetFile file : new TargetFiles(target).all()) {
      assertThat(file.data().specId()).isEqualTo(target.spec().specId());
      assertThat(file.data().sortOrderId()).isEqualTo(target.sortOrder().orderId());
      file.read(
          form.newCursor(COLUMNS),
          row -> rows.add(Arrays.asList(row.value(0), row.value(1), row.value(2))));
    }
    assertThat(rows)
        .containsExactlyInAnyOrderElementsOf(model.stream().map(List::<Object>copyOf).toList());
  }

  private List<String> dataFolder() throws IOException {
    try (Stream<Path> files = Files.list(LocalFileIO.path(target.location() + "/data"))) {
      return files.map(Path::toString).toList();
    }
  }

  private List<Row> randomChanges(Random random) {
    List<Row> changes = new ArrayList<>();
    int values = form.isKeyed() ? 1000 : 2;
    while (changes.size() < 150) {
      int id = random.nextInt(60);
      int a = random.nextInt(values);
      int b = random.nextInt(values);
      boolean taken = form.isKeyed() && model.stream().anyMatch(row -> row.get(0) == id);
      int action = model.isEmpty() ? 0 : random.nextInt(5);
      if (action < 2) {
        if (!taken) {
          model.add(List.of(id, a, b));
          changes.add(change(ChangelogSchema.INSERT, null, id, a, b));
        }
        continue;
      }
      List<Integer> old = model.remove(random.nextInt(model.size()));
      if (!form.isKeyed()) {
        changes.add(change(ChangelogSchema.DELETE, null, old.get(0), old.get(1), old.get(2)));
        continue;
      }
      changes.add(change(ChangelogSchema.DELETE, null, old.get(0), null, null));
      if (action > 2) {
        int key = taken ? old.get(0) : id;
        String lacking = List.of("2", "3", "2,3").get(random.nextInt(3));
        boolean keepsA = lacking.contains("2");
        boolean keepsB = lacking.contains("3");
        model.add(List.of(key, keepsA ? old.get(1) : a, keepsB ? old.get(2) : b));
        changes.add(
            change(ChangelogSchema.INSERT, lacking, key, keepsA ? null : a, keepsB ? null : b));
      }
    }
    return changes;
  }

  private DataFile file(List<Row> changes) {
    DataWriter<StructLike> file =
        Changelogs.open(
            ParquetFiles.newFile(new Changelogs(lake).findOrCreate(1), ""),
            COLUMNS,
            form.shape().version(1).key());
    changes.forEach(file::write);
    return ParquetFiles.finish(file);
  }

  private Row change(String operation, String lacking, Integer id, Integer a, Integer b) {
    return Row.of(1L, ++sequence, operation, false, true, 0L, 0L, 0L, 1, 1L, lacking, id, a, b);
  }
}
