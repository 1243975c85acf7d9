package dev.lockstep.sink.document;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.OwnTable;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.SameThread;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.lake.TableFolder;
import dev.lockstep.sink.migration.Migration;
import dev.lockstep.sink.migration.SideFile;
import dev.lockstep.sink.parquet.FileSettings;
import dev.lockstep.sink.parquet.Row;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.InclusiveMetricsEvaluator;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.util.Tasks;
import org.jspecify.annotations.Nullable;

/**
 * The table {@code documents}. Each row has a file of its own, whose bounds name it, so the
 * manifests are an index and a change rewrites no other row. A catalog that merges those files only
 * makes that slower.
 */
public final class DocumentTable {
  private static final Types.NestedField KIND =
      Types.NestedField.required(1, "kind", Types.StringType.get());
  private static final Types.NestedField KEY =
      Types.NestedField.required(2, "key", Types.StringType.get());
  private static final Types.NestedField DOCUMENT =
      Types.NestedField.required(4, "document", Types.StringType.get());
  private static final Schema SCHEMA =
      new Schema(
          KIND,
          KEY,
          Types.NestedField.required(3, "written_at", Types.TimestampType.withZone()),
          DOCUMENT);

  /** A document may hold values from the source, which must leave the lake with its file. */
  private static final Map<String, String> STATISTICS =
      Map.of(
          TableProperties.DEFAULT_WRITE_METRICS_MODE,
          "full",
          TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX + DOCUMENT.name(),
          "none");

  public record Entry(String kind, String key, Instant writtenAt, String json) {
    static Entry of(SideFile file) {
      return new Entry(file.kind(), file.key(), file.writtenAt(), file.json());
    }
  }

  private final Lake lake;
  private final OwnTable own;

  public DocumentTable(Lake lake) {
    this.lake = lake;
    this.own = lake.documents();
  }

  /** Brings an older lake to today's layout. The first change of a document does that too. */
  public void migrate() {
    Migration.run(
        lake,
        files ->
            TableEdit.retrying(
                () -> {
                  synchronized (own) {
                    if (filled().isEmpty()) {
                      TableEdit edit = new TableEdit(own.create(SCHEMA));
                      if (edit.metadata().currentSnapshot() == null) {
                        commit(edit, List.of(), files.get().stream().map(Entry::of).toList());
                      }
                    }
                    return own;
                  }
                }));
  }

  /**
   * @param key null for all of the kind
   */
  List<Entry> read(String kind, @Nullable String key) {
    Predicate<String> wanted = found -> key == null || key.equals(found);
    synchronized (own) {
      Table table = filled().orElse(null);
      if (table == null) {
        List<SideFile> older = Migration.read(lake, kind, wanted);
        table = filled().orElse(null); // Those files go as soon as the table has them.
        if (table == null) {
          return older.stream().map(Entry::of).toList();
        }
      }
      return rows(table, filter(kind, key == null ? null : List.of(key))).stream()
          .filter(entry -> entry.kind().equals(kind) && wanted.test(entry.key()))
          .sorted(Comparator.comparing(Entry::key))
          .toList();
    }
  }

  /** A value that differs once a document of the kind has changed, and costs no reading of them. */
  Object stamp(String kind) {
    synchronized (own) {
      return filled()
          .map(
              table ->
                  candidates(filter(kind, null)).stream().map(DataFile::location).collect(toSet()));
    }
  }

  /** Removes the documents with these keys and adds others, in one commit if anything changes. */
  void replace(Map<String, Set<String>> keysByKind, List<Entry> added) {
    TableEdit.retrying(
        () -> {
          synchronized (own) {
            if (filled().isEmpty()) {
              migrate();
              if (added.isEmpty() && filled().isEmpty()) {
                return own;
              }
              lake.batches().table(); // By this table a lake is known to exist, and can be removed.
            }
            replaceOnce(own.create(SCHEMA), keysByKind, added);
            return own;
          }
        });
  }

  private void replaceOnce(Table table, Map<String, Set<String>> keysByKind, List<Entry> added) {
    TableEdit edit = new TableEdit(table);
    List<Entry> entries = new ArrayList<>(added);
    List<DataFile> removed = new ArrayList<>();
    Expression any =
        keysByKind.entrySet().stream()
            .map(kind -> filter(kind.getKey(), kind.getValue()))
            .reduce(Expressions.alwaysFalse(), Expressions::or);
    BiPredicate<String, String> isReplaced =
        (kind, key) -> keysByKind.getOrDefault(kind, Set.of()).contains(key);
    for (DataFile file : candidates(any)) {
      boolean hasOneRow = TableFolder.isLockstepData(file.location());
      List<Entry> rows = new ArrayList<>(hasOneRow ? List.of() : rowsOfMerged(table, file));
      if ((hasOneRow && isReplaced.test(onlyValue(file, KIND), onlyValue(file, KEY)))
          || rows.removeIf(row -> isReplaced.test(row.kind(), row.key()))) {
        removed.add(file);
        entries.addAll(rows);
      }
    }

    if (!removed.isEmpty() || !entries.isEmpty()) {
      commit(edit, removed, entries);
      if (lake.housekeeping().cleans(table)) {
        deleteAtOnce(table, removed);
      }
    }
  }

  private void commit(TableEdit edit, List<DataFile> removed, List<Entry> added) {
    OverwriteFiles overwrite = SameThread.runs(edit.table().newOverwrite());
    removed.forEach(overwrite::deleteFile);
    added.forEach(entry -> overwrite.addFile(write(edit, entry)));
    overwrite.commit();
    lake.housekeeping().commitThinned(edit);
  }

  /** No query reads this table, so nothing is gained by keeping users' values for longer. */
  private static void deleteAtOnce(Table table, List<DataFile> files) {
    Tasks.foreach(files)
        .suppressFailureWhenFinished()
        .run(file -> table.io().deleteFile(file.location()));
  }

  private Optional<Table> filled() {
    return own.current().filter(table -> table.currentSnapshot() != null);
  }

  /** A file that is gone was replaced a moment ago, or else its document is lost. */
  private List<Entry> rows(Table table, Expression filter) {
    Map<String, List<Entry>> byFile = new HashMap<>();
    while (true) {
      List<DataFile> files = candidates(filter);
      boolean missed = false;
      for (DataFile file : files) {
        try {
          byFile.computeIfAbsent(file.location(), location -> rows(table, file));
        } catch (NotFoundException e) {
          byFile.put(file.location(), List.of());
          missed = true;
        }
      }
      if (!missed) {
        return files.stream()
            .flatMap(file -> requireNonNull(byFile.get(file.location())).stream())
            .toList();
      }
      own.current();
    }
  }

  /** If the file was replaced a moment ago, the commit is going to be refused and made again. */
  private static List<Entry> rowsOfMerged(Table table, DataFile file) {
    try {
      return rows(table, file);
    } catch (NotFoundException e) {
      throw new CommitFailedException(e, "%s has changed", table.name());
    }
  }

  private static List<Entry> rows(Table table, DataFile file) {
    List<Entry> rows = new ArrayList<>();
    ParquetFiles.read(
        table.io(),
        file,
        SCHEMA,
        row ->
            rows.add(
                new Entry(
                    row.get(0, String.class), row.get(1, String.class),
                    Instant.EPOCH.plus(row.get(2, Long.class), ChronoUnit.MICROS),
                        row.get(3, String.class))));
    return rows;
  }

  private static DataFile write(TableEdit edit, Entry entry) {
    return ParquetFiles.write(
        new FileSettings(edit.newFile(), SCHEMA)
            .withMetrics(MetricsConfig.from(STATISTICS, SCHEMA, null))
            .withoutBounds(DOCUMENT.name()),
        List.of(
            Row.of(
                entry.kind(),
                entry.key(),
                DateTimeUtil.microsFromInstant(entry.writtenAt()),
                entry.json())));
  }

  private List<DataFile> candidates(Expression filter) {
    return own.files().stream()
        .filter(new InclusiveMetricsEvaluator(SCHEMA, filter)::eval)
        .toList();
  }

  private static Expression filter(String kind, @Nullable Collection<String> keys) {
    return Expressions.and(
        Expressions.equal(KIND.name(), kind),
        keys == null ? Expressions.alwaysTrue() : Expressions.in(KEY.name(), keys));
  }

  /** Each file that Lockstep writes has one row, so its bounds are that row's values. */
  private static String onlyValue(DataFile file, Types.NestedField column) {
    return Conversions.fromByteBuffer(column.type(), file.lowerBounds().get(column.fieldId()))
        .toString();
  }
}
