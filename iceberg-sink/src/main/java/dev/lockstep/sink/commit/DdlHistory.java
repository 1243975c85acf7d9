package dev.lockstep.sink.commit;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.core.json.StoredFormat;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.SourceCommit;
import dev.lockstep.ddl.DdlRecord;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.lake.JsonRows;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.parquet.FileSettings;
import dev.lockstep.sink.parquet.Row;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DateTimeUtil;

/** The lake table {@code ddl_history}, which keeps every DDL record with its commit. */
public final class DdlHistory {
  public static final Types.NestedField BATCH =
      Types.NestedField.required(1, "batch", Types.LongType.get());

  private static final StoredFormat<DdlRecord> FORMAT = StoredFormat.of(DdlRecord.class);
  private static final Schema SCHEMA =
      new Schema(
          BATCH,
          Types.NestedField.required(2, "seq", Types.LongType.get()),
          Types.NestedField.required(3, "commit_lsn", Types.LongType.get()),
          Types.NestedField.required(4, "commit_time", Types.TimestampType.withZone()),
          Types.NestedField.required(5, "xid", Types.LongType.get()),
          Types.NestedField.optional(6, "table_id", Types.IntegerType.get()),
          Types.NestedField.required(7, "object_class", Types.StringType.get()),
          Types.NestedField.required(8, "command", Types.StringType.get()),
          Types.NestedField.optional(9, "schema_name", Types.StringType.get()),
          Types.NestedField.optional(10, "object_name", Types.StringType.get()),
          Types.NestedField.required(11, "class", Types.StringType.get()),
          Types.NestedField.required(12, "record", Types.StringType.get()));

  private final Lake lake;

  public DdlHistory(Lake lake) {
    this.lake = lake;
  }

  /** The entries of the batches after the one and up to the other, in their order. */
  public List<DdlEntry> read(long after, long upTo) {
    List<DdlEntry> entries = new ArrayList<>();
    Table table = lake.find(lake.ddlHistoryId()).orElse(null);
    if (table == null) {
      return entries;
    }
    for (FileScanTask task :
        ParquetFiles.plan(table, Expressions.greaterThan(BATCH.name(), after))) {
      ParquetFiles.read(table.io(), task.file(), SCHEMA, row -> entries.add(parse(row)));
    }

    return entries.stream()
        .filter(entry -> entry.batch() > after && entry.batch() <= upTo)
        .sorted(Comparator.comparingLong(DdlEntry::sequence))
        .toList();
  }

  /**
   * Edits the records of the batches before this one in place.
   *
   * @param change given a table's id, edits the JSON of a record about it and says whether it did
   */
  public void rewrite(long before, BiPredicate<Integer, JsonNode> change) {
    BiPredicate<StructLike, JsonNode> ofRow =
        (row, record) -> {
          Integer table = row.get(5, Integer.class);
          return table != null && row.get(0, Long.class) < before && change.test(table, record);
        };
    TableEdit.retrying(
        () -> {
          Optional<TableEdit> edit = lake.find(lake.ddlHistoryId()).map(TableEdit::new);
          edit.ifPresent(staged -> JsonRows.rewrite(staged, 11, ofRow));
          edit.ifPresent(TableEdit::commit);
          return edit;
        });
  }

  /** Writes the files that a batch will name. */
  List<String> write(long batch, List<DdlEntry> entries) {
    if (entries.isEmpty()) {
      return List.of();
    }
    OutputFile file = ParquetFiles.newFile(table(), Changelogs.labelOf(batch));
    List<Row> rows = entries.stream().map(DdlHistory::format).toList();
    return List.of(FileStatistics.toJson(ParquetFiles.write(new FileSettings(file, SCHEMA), rows)));
  }

  void rollForward(Batch batch) {
    if (!batch.history().isEmpty()) {
      TableEdit.retrying(
          () -> {
            TableEdit edit = new TableEdit(table());
            Changelogs.appendOnce(edit, batch.number(), batch.history());
            lake.housekeeping().commitThinned(edit);
            return edit;
          });
    }
  }

  private Table table() {
    return lake.findOrCreate(lake.ddlHistoryId(), SCHEMA, lake.ownership());
  }

  private static Row format(DdlEntry entry) {
    DdlRecord record = entry.record();
    return Row.of(
        entry.batch(),
        entry.sequence(),
        entry.commit().lsn(),
        DateTimeUtil.microsFromInstant(entry.commit().time()),
        entry.commit().xid(),
        entry.table() == 0 ? null : entry.table(),
        record.objectClass(),
        record.command(),
        record.target().schema(),
        record.target().name(),
        record.changeClass().toString(),
        FORMAT.write(record));
  }

  private static DdlEntry parse(StructLike row) {
    Instant time = Instant.EPOCH.plus(row.get(3, Long.class), ChronoUnit.MICROS);
    return new DdlEntry(
        row.get(0, Long.class),
        row.get(1, Long.class),
        new SourceCommit(row.get(2, Long.class), row.get(4, Long.class), time),
        requireNonNullElse(row.get(5, Integer.class), 0),
        FORMAT.read(row.get(11, String.class), "a row of ddl_history"));
  }
}
