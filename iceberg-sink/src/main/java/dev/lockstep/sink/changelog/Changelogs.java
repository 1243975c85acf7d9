package dev.lockstep.sink.changelog;

import dev.lockstep.core.runtime.MemoryBudget;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.value.ValueType;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.RollingWriter;
import dev.lockstep.sink.lake.SameThread;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.parquet.FileSettings;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.types.Types;

/** The changelog tables of a mirror. Each is named by its table's id, so no rename touches it. */
public final class Changelogs {
  /** The last batch of which rows have been trimmed. */
  public static final String TRIMMED_PROPERTY = "lockstep.trimmed-batch";

  /** The latest commit among those rows. */
  public static final String TRIMMED_LSN_PROPERTY = "lockstep.trimmed-lsn";

  private static final String BATCH_PROPERTY = "lockstep.batch";
  private static final Pattern BATCH_IN_NAME = Pattern.compile("-batch(\\d+)-[^/]*$");

  /** A file is the least that one part of an apply takes on, so its rows are limited too. */
  private static final RollingWriter.Sizes SIZES =
      new RollingWriter.Sizes(128 << 20, 2_000_000, FileSettings.ROW_GROUP_BYTES);

  private final Lake lake;

  public Changelogs(Lake lake) {
    this.lake = lake;
  }

  /** The changelog has every row of the batches after this one. */
  public static long trimmedUpTo(Table changelog) {
    return Long.parseLong(changelog.properties().getOrDefault(TRIMMED_PROPERTY, "0"));
  }

  /** The changelog has every row that was committed after this position. */
  public static long trimmedLsn(Table changelog) {
    return Long.parseLong(changelog.properties().getOrDefault(TRIMMED_LSN_PROPERTY, "0"));
  }

  /**
   * The batch for which a file was written. Once that is committed, the file is in it or an orphan.
   */
  public static long batchOf(String location) {
    Matcher name = BATCH_IN_NAME.matcher(location);
    return name.find() ? Long.parseLong(name.group(1)) : 0;
  }

  /** A table's changelog. It is created without the table's columns, which come with their rows. */
  public Table findOrCreate(int table) {
    return lake.findOrCreate(
        lake.changelogId(table), ChangelogSchema.of(List.of()), lake.ownership(table));
  }

  /** Opens a file for rows that have these columns. */
  public static DataWriter<StructLike> open(
      OutputFile file, List<Column> columns, List<Integer> key) {
    return builder(file, columns, key).open();
  }

  /** Opens new files for any number of rows of any size, which this batch will commit. */
  public static RollingWriter newFiles(
      Table changelog, long batch, List<Column> columns, List<Integer> key) {
    return new RollingWriter(
        changelog.io(),
        ChangelogSchema.of(columns),
        SIZES,
        // Hundreds may be open, most with a few rows.
        MemoryBudget.PROCESS.unclaimedShare(),
        label -> ParquetFiles.newFile(changelog, label + labelOf(batch)),
        file -> builder(file, columns, key));
  }

  /** What {@link #batchOf} finds in the name of a file. */
  public static String labelOf(long batch) {
    return "batch" + batch + "-";
  }

  private static FileSettings builder(OutputFile file, List<Column> columns, List<Integer> key) {
    Schema schema = ChangelogSchema.of(columns);
    // Only the key and the order prune a changelog; other bounds would just fill manifests.
    Map<String, String> statistics =
        new HashMap<>(Map.of(TableProperties.DEFAULT_WRITE_METRICS_MODE, "none"));
    Stream.concat(
            ChangelogSchema.OWN.stream().map(Types.NestedField::name),
            columns.stream()
                .filter(column -> key.contains(column.number()))
                .map(Column::changelogName))
        .forEach(
            name ->
                statistics.put(
                    TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX + name, "truncate(16)"));
    FileSettings settings =
        new FileSettings(file, schema).withMetrics(MetricsConfig.from(statistics, schema, null));
    // A dictionary of values that never repeat is built only to be thrown away.
    settings.withoutDictionary(ChangelogSchema.SEQUENCE.name());
    for (Column column : columns) {
      ValueType.Kind kind = column.type().kind();
      if (key.equals(List.of(column.number()))) {
        settings.withoutDictionary(column.changelogName());
      } else if (!key.contains(column.number())
          && (kind == ValueType.Kind.STRING || kind == ValueType.Kind.BYTEA)) {
        settings.withoutBounds(column.changelogName());
      }
    }
    return settings;
  }

  /** Returns a table's changelog with the columns and rows of this batch in it. Idempotent. */
  public Table rollForward(Batch batch, MirroredTable table) {
    Schema schema = ChangelogSchema.of(table.shape().columns());
    List<String> files = batch.files().getOrDefault(table.id(), List.of());
    return TableEdit.retrying(
        () -> {
          Table changelog = findOrCreate(table.id());
          TableEdit edit = new TableEdit(changelog);
          if (schema.columns().size() > changelog.schema().columns().size()) {
            edit.setSchema(schema);
          }
          appendOnce(edit, batch.number(), files);
          lake.housekeeping().commitThinned(edit);
          return edit.table();
        });
  }

  /**
   * Stages the files that a batch lists for an append-only table, but for those that the table has.
   * Some may be of earlier batches, which the table refused at the time.
   */
  public static void appendOnce(TableEdit edit, long batch, List<String> files) {
    long appended = edit.metadata().propertyAsLong(BATCH_PROPERTY, 0);
    if (!files.isEmpty() && appended < batch) {
      AppendFiles append = SameThread.runs(edit.table().newAppend());
      files.stream()
          .map(FileStatistics::fromJson)
          .filter(file -> FileStatistics.highest(file, ChangelogSchema.BATCH) > appended)
          .forEach(append::appendFile);
      append.commit();
      edit.setProperty(BATCH_PROPERTY, batch);
    }
  }

  /** The files that may hold rows of the batches after the one and up to the other. */
  public static List<DataFile> files(Table changelog, long after, long upTo) {
    String batch = ChangelogSchema.BATCH.name();
    return ParquetFiles.plan(
            changelog,
            Expressions.and(
                Expressions.greaterThan(batch, after), Expressions.lessThanOrEqual(batch, upTo)))
        .stream()
        .map(FileScanTask::file)
        .sorted(
            Comparator.comparingLong(file -> FileStatistics.lowest(file, ChangelogSchema.SEQUENCE)))
        .toList();
  }
}
