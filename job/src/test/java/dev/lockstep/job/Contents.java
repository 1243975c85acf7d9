package dev.lockstep.job;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.source.ColumnDescription;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.ColumnChoice;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.value.Cells;
import dev.lockstep.core.value.ValueParser;
import dev.lockstep.core.value.ValueTypes;
import dev.lockstep.core.value.Values;
import dev.lockstep.ddl.Sql;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.TargetSchema;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/** The rows of a table in the source or in the lake, in one form that can be compared. */
final class Contents {
  private Contents() {}

  /** Goes by the source's catalog of today, not by what the mirror believes. */
  static List<String> ofSource(Connection source, TableDescription table, ColumnChoice choice)
      throws SQLException {
    int version = source.getMetaData().getDatabaseMajorVersion();
    List<ColumnDescription> columns =
        table.columns().stream()
            .filter(column -> column.streams(version) && !choice.omits(column.number()))
            .toList();
    List<String> rows = new ArrayList<>();
    String names =
        columns.stream().map(column -> Sql.identifier(column.name())).collect(joining(", "));
    try (Statement statement = source.createStatement();
        ResultSet result =
            statement.executeQuery(
                "SELECT "
                    + names
                    + " FROM "
                    + (table.partitioned() ? "" : "ONLY ")
                    + Queries.name(table))) {
      while (result.next()) {
        Cells cells = new Cells(columns.size());
        for (int i = 0; i < columns.size(); i++) {
          cells.parse(
              i, ValueParser.of(ValueTypes.of(columns.get(i).type())), result.getString(i + 1));
        }
        rows.add(line(cells, columns.size()));
      }
    }
    return rows.stream().sorted().toList();
  }

  /** Goes through Iceberg's own reader, so that a fault in the mirror's cannot cancel out. */
  static List<String> ofTarget(Table target, Shape shape) {
    return ofScan(IcebergGenerics.read(target), target.schema(), shape);
  }

  static List<String> ofTag(Table target, String tag, Shape shape) {
    Snapshot snapshot = target.snapshot(tag);
    return ofScan(
        IcebergGenerics.read(target).useSnapshot(snapshot.snapshotId()),
        target.schemas().get(snapshot.schemaId()),
        shape);
  }

  private static List<String> ofScan(IcebergGenerics.ScanBuilder scan, Schema schema, Shape shape) {
    assertThat(schema.columns())
        .map(field -> Types.NestedField.optional(field.fieldId(), field.name(), field.type()))
        .isEqualTo(TargetSchema.of(shape, shape.current()).columns());
    int columns = shape.columnsAt(shape.current()).size();
    List<String> rows = new ArrayList<>();
    ParquetFiles.forEach(scan.build(), row -> rows.add(line(cells(row, columns), columns)));
    return rows.stream().sorted().toList();
  }

  private static Cells cells(Record row, int columns) {
    Record exact = (Record) row.getField(TargetSchema.EXACT);
    Cells cells = new Cells(columns);
    for (int i = 0; i < columns; i++) {
      String name = row.struct().fields().get(i).name();
      cells.set(i, row.get(i), exact == null ? null : (String) exact.getField(name));
    }
    return cells;
  }

  private static String line(Values row, int columns) {
    return IntStream.range(0, columns)
        .mapToObj(i -> text(row.value(i)) + (row.exact(i) == null ? "" : " for " + row.exact(i)))
        .collect(joining("|"));
  }

  private static String text(@Nullable Object value) {
    if (value instanceof StructLike struct) {
      return IntStream.range(0, struct.size())
          .mapToObj(i -> text(struct.get(i, Object.class)))
          .collect(joining(",", "(", ")"));
    } else if (value instanceof List<?> list) {
      return list.stream().map(Contents::text).collect(joining(",", "[", "]"));
    } else if (value instanceof ByteBuffer bytes) {
      return HexFormat.of().formatHex(ByteBuffers.toByteArray(bytes));
    } else if (value instanceof LocalDate date) {
      return text(date.toEpochDay());
    } else if (value instanceof LocalDateTime time) {
      return text(time.atOffset(ZoneOffset.UTC));
    } else if (value instanceof OffsetDateTime time) {
      return text(time.toEpochSecond() * 1_000_000 + time.getNano() / 1000);
    }
    String text = value == null ? "NULL" : value.toString();
    return text.length() > 200 ? text.length() + " characters with hash " + text.hashCode() : text;
  }
}
