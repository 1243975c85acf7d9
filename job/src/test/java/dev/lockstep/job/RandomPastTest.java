package dev.lockstep.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.selection.DeleteMode;
import dev.lockstep.core.source.ColumnDescription;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.ColumnChoice;
import dev.lockstep.core.state.ColumnRule;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Shape;
import dev.lockstep.ddl.SourceCatalog;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.past.Moment;
import dev.lockstep.sink.past.Tags;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.util.DateTimeUtil;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** After random transactions and migrations, the lake has each commit as the source had it. */
@Tag("faults")
class RandomPastTest extends MirrorSuite {
  private static final int TRANSACTIONS = 40;
  private static final int TRANSACTIONS_PER_TAG = 8;

  /** A table just after a commit. No migration touches the columns of {@code keptRows}. */
  private record Seen(long oid, List<String> columns, List<String> rows, List<String> keptRows) {}

  private final Map<Instant, Map<String, Seen>> moments = new LinkedHashMap<>();

  static LongStream seeds() {
    return LongStream.rangeClosed(Long.getLong("first-seed", 1), Long.getLong("seeds", 2));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void momentsTagsAndHistoriesEqualTheSource(long seed) throws SQLException {
    mirror.set(
        "tables", "{public.*: {history: true}, public.t0: {partition-by: ['bucket(2, n)']}}");
    mirror.set("lake", "{deletes: " + DeleteMode.values()[(int) (seed % 3)] + "}");
    mirror.execute(TOASTED, Workload.SCHEMA).sync();
    Workload workload = new Workload(mirror.source(), seed, true);
    for (int i = 0; i < TRANSACTIONS; i++) {
      long second = mirror.source().oid("t1");
      long first = mirror.source().oid("t0");
      workload.run(1);
      // Until its copy, the lake cannot know the rows of a table that is new or was rewritten.
      if (workload.takeNeededCopies().length > 0
          || !Set.of(first, second)
              .containsAll(List.of(mirror.source().oid("t0"), mirror.source().oid("t1")))) {
        mirror.sync(Goal.CAPTURE);
      }
      note();
    }
    mirror.sync();

    Batch batch = Moment.lastBatch(mirror.lake());
    List<Instant> times = List.copyOf(moments.keySet());
    for (Instant time : times) {
      assertMoment(batch, time, times.indexOf(time) % TRANSACTIONS_PER_TAG == 0);
    }
    assertHistories(batch);
    assertTargetsAreUntouched();
  }

  private void note() throws SQLException {
    Map<String, Seen> tables = new TreeMap<>();
    ColumnChoice all = new ColumnChoice("", "", ColumnRule.ALL, Map.of(), List.of(), Map.of());
    try (Connection source = mirror.config().resolve().source().connect()) {
      for (TableDescription table : new SourceCatalog(source).describeAll()) {
        if (!table.isPartition()) {
          String kept =
              table.name().equals("steps")
                  ? "id || ' NULL'"
                  : "id || ' ' || coalesce(length(big) || left(big, 8), 'NULL')";
          tables.put(
              table.qualifiedName(),
              new Seen(
                  table.oid(),
                  table.columns().stream().map(ColumnDescription::name).toList(),
                  Contents.ofSource(source, table, all),
                  Queries.list(
                      source,
                      row -> row.getString(1),
                      "SELECT " + kept + " FROM " + Queries.name(table))));
        }
      }
      moments.put(
          Queries.list(source, row -> row.getTimestamp(1).toInstant(), "SELECT clock_timestamp()")
              .get(0),
          tables);
    }
  }

  private void assertMoment(Batch batch, Instant time, boolean tagged) {
    Map<LakeName, MirroredTable> tables = Moment.tablesAt(batch, time);
    assertThat(tables.keySet())
        .map(LakeName::toString)
        .containsExactlyInAnyOrderElementsOf(moments.get(time).keySet());
    String tag = "at" + DateTimeUtil.microsFromInstant(time);
    if (tagged) {
      new Tags(mirror.lake()).create(tag, batch, time);
    }
    Moment moment = new Moment(mirror.lake(), batch, time, tables.values());
    tables.forEach(
        (name, table) -> {
          Seen seen = moments.get(time).get(name.toString());
          Moment.Source source = moment.source(table);
          Shape shape = source.shape();
          assertThat(shape.columnsAt(shape.current())).map(Column::name).isEqualTo(seen.columns());
          assertThat(Contents.ofTarget(moment.read(source, folder.resolve("past")), shape))
              .as("%s as of %s", name, time)
              .isEqualTo(seen.rows());
          if (tagged) {
            assertThat(Contents.ofTag(source.target(), tag, shape))
                .as("%s at %s", name, tag)
                .isEqualTo(seen.rows());
          }
        });
  }

  private void assertHistories(Batch batch) {
    List<MirroredTable> alwaysKeyed =
        batch.end().tables().stream()
            .filter(
                table ->
                    !table.isGone()
                        && table.shape().versions().stream()
                            .noneMatch(version -> version.key().isEmpty()))
            .toList();
    assertThat(alwaysKeyed).isNotEmpty();
    for (MirroredTable table : alwaysKeyed) {
      List<Record> versions = new ArrayList<>();
      ParquetFiles.forEach(
          IcebergGenerics.read(mirror.lake().load(table.name().history())).build(),
          row -> versions.add(row.copy()));
      moments.forEach(
          (time, tables) ->
              tables.values().stream()
                  .filter(seen -> seen.oid() == table.source().oid())
                  .forEach(
                      seen ->
                          assertThat(
                                  versions.stream()
                                      .filter(row -> isValid(row, time))
                                      .map(RandomPastTest::keptRow))
                              .as("the history of %s at %s", table.name(), time)
                              .containsExactlyInAnyOrderElementsOf(seen.keptRows())));
    }
  }

  private void assertTargetsAreUntouched() throws SQLException {
    note();
    Map<String, Seen> last = moments.get(Collections.max(moments.keySet()));
    last.forEach((name, seen) -> assertThat(mirror.rows(name)).as(name).isEqualTo(seen.rows()));
  }

  private static boolean isValid(Record row, Instant time) {
    OffsetDateTime to = (OffsetDateTime) row.getField("_valid_to");
    return !((OffsetDateTime) row.getField("_valid_from")).toInstant().isAfter(time)
        && (to == null || to.toInstant().isAfter(time));
  }

  private static String keptRow(Record row) {
    String big = (String) row.getField("big");
    return row.getField("id") + " " + (big == null ? "NULL" : big.length() + big.substring(0, 8));
  }
}
