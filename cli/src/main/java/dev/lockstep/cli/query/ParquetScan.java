package dev.lockstep.cli.query;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.json.Json;
import dev.lockstep.core.state.Shape;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.targets.PositionDeletes;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SingleValueParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DeleteFileSet;
import org.jspecify.annotations.Nullable;

/**
 * Turns the files that Iceberg has planned into a DuckDB query. Files are read in groups that have
 * the same columns, as DuckDB matches nested fields by name and Iceberg by id.
 */
final class ParquetScan {
  private record Group(List<StoredField> columns, boolean hasDeletes) {}

  private record Part(String path, FileScanTask task) {}

  private final DuckDb duck;
  private final LocalFiles localFiles;

  ParquetScan(DuckDb duck, LocalFiles localFiles) {
    this.duck = duck;
    this.localFiles = localFiles;
  }

  /** Any table of the catalog, as it is now. */
  Optional<Relation> find(Lake lake, TableIdentifier id, @Nullable Shape shape) {
    try {
      Table table = lake.load(id);
      Schema schema = table.schema();
      return Optional.of(
          new Relation(schema, shape, need -> sql(table, table.newScan(), schema, need)));
    } catch (NoSuchTableException | NoSuchNamespaceException e) {
      return Optional.empty();
    }
  }

  String sql(Table table, long snapshotId, Schema schema, Need need) throws SQLException {
    return sql(table, table.newScan().useSnapshot(snapshotId), schema, need);
  }

  private String sql(Table table, TableScan scan, Schema schema, Need need) throws SQLException {
    List<FileScanTask> tasks = new ArrayList<>();
    boolean filters = need.filter().op() != Expression.Operation.TRUE;
    ParquetFiles.forEach((filters ? scan.includeColumnStats() : scan).planFiles(), tasks::add);
    return sql(table, schema, need.enoughOf(need.select(schema, tasks)), need);
  }

  /** The rows of these files that no position delete names, in parentheses. */
  String sql(Table table, Schema schema, List<FileScanTask> tasks, Need need) throws SQLException {
    if (tasks.isEmpty()) {
      return "(SELECT " + columns(schema, List.of()) + " WHERE false)";
    }
    tasks.forEach(task -> checkReadable(table, task));
    List<String> paths =
        localFiles.paths(
            table.io(), tasks.stream().map(FileScanTask::file).toList(), need.fields());
    Map<String, List<StoredField>> stored = StoredField.columnsOf(paths, duck);
    Map<Group, List<Part>> groups = new LinkedHashMap<>();
    for (int i = 0; i < tasks.size(); i++) {
      Part part = new Part(paths.get(i), tasks.get(i));
      Group group =
          new Group(requireNonNull(stored.get(part.path())), !part.task().deletes().isEmpty());
      groups.computeIfAbsent(group, unseen -> new ArrayList<>()).add(part);
    }
    return groups.entrySet().stream()
        .map(group -> read(table.io(), schema, group.getKey(), group.getValue()))
        .collect(joining("\nUNION ALL\n", "(", ")"));
  }

  /** DuckDB takes every path as a pattern. */
  static String withoutWildcards(String path) {
    return path.replaceAll("[*?\\[]", "[$0]");
  }

  private static void checkReadable(Table table, FileScanTask task) {
    if (task.file().format() != FileFormat.PARQUET
        || !task.deletes().stream().allMatch(PositionDeletes::isReadable)) {
      throw LockstepException.refused(
          table.name()
              + " has files other than Parquet data, position deletes and deletion vectors",
          "read it with Trino or Spark");
    }
  }

  private String read(FileIO io, Schema schema, Group group, List<Part> parts) {
    // Stored columns go by their place, so that none can hide file_index or file_row_number.
    String places =
        IntStream.range(0, group.columns().size()).mapToObj(i -> "f" + i).collect(joining(", "));
    String rows =
        "SELECT %s FROM %s f(%s)"
            .formatted(
                columns(schema, group.columns()),
                readParquet(parts.stream().map(Part::path).toList()),
                places);
    if (!group.hasDeletes()) {
      return rows;
    }
    Set<DeleteFile> deletes = DeleteFileSet.create();
    parts.forEach(part -> deletes.addAll(part.task().deletes()));
    String numbered =
        IntStream.range(0, parts.size())
            .mapToObj(
                i ->
                    "(%s, CAST(%s AS ubigint))"
                        .formatted(duck.literal(parts.get(i).task().file().location()), i))
            .collect(joining(", "));
    return rows
        + " ANTI JOIN (SELECT place, pos FROM %s JOIN (VALUES %s) n(file_path, place)"
            .formatted(readParquet(localFiles.paths(io, List.copyOf(deletes), null)), numbered)
        + " USING (file_path)) d ON f.file_index = d.place AND f.file_row_number = d.pos";
  }

  private String readParquet(List<String> paths) {
    return "read_parquet(%s, hive_partitioning = false)"
        .formatted(duck.list(paths.stream().map(ParquetScan::withoutWildcards).toList()));
  }

  private String columns(Schema schema, List<StoredField> stored) {
    return schema.columns().stream()
        .map(field -> value(field, stored, i -> "f.f" + i) + " AS " + duck.identifier(field.name()))
        .collect(joining(", "));
  }

  private String value(
      Types.NestedField wanted, List<StoredField> stored, IntFunction<String> reference) {
    for (int i = 0; i < stored.size(); i++) {
      if (stored.get(i).id() == wanted.fieldId()) {
        return convert(reference.apply(i), stored.get(i), wanted.type());
      }
    }
    return duck.cast(initialDefault(wanted), wanted.type());
  }

  /** The value of a field in the files that lack it. */
  private String initialDefault(Types.NestedField field) {
    if (field.initialDefault() == null) {
      return "NULL";
    }
    String json = SingleValueParser.toJson(field.type(), field.initialDefault());
    String text = duck.literal(Json.read(json, JsonNode.class).asText());
    return field.initialDefault() instanceof ByteBuffer ? "unhex(" + text + ")" : text;
  }

  private String convert(String value, StoredField stored, Type wanted) {
    if (wanted.isStructType()) {
      List<StoredField> children = stored.children();
      IntFunction<String> child =
          i -> "struct_extract(%s, %s)".formatted(value, duck.literal(children.get(i).name()));
      List<String> fields =
          wanted.asStructType().fields().stream()
              .map(field -> value(field, children, child))
              .toList();
      return "CASE WHEN %s IS NOT NULL THEN %s END"
          .formatted(value, duck.struct(wanted.asStructType(), fields));
    }
    if (wanted.isListType() && wanted.asListType().elementType().isNestedType()) {
      // Parquet puts a repeated group between a list and its element.
      StoredField element = stored.children().get(0).children().get(0);
      String name = "e" + element.id();
      return "list_transform(%s, lambda %s: %s)"
          .formatted(value, name, convert(name, element, wanted.asListType().elementType()));
    }
    return duck.cast(value, wanted);
  }
}
