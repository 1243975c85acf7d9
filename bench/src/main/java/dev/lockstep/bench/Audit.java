package dev.lockstep.bench;

import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.TargetSchema;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.jspecify.annotations.Nullable;

/** Checks a contender's tables against the source, through Iceberg's readers. */
final class Audit {
  /** Any lost, doubled or stale row changes one of these. */
  private static final String SUMS =
      "SELECT concat_ws(' ', count(*), sum(id), sum(total), coalesce(sum(length(note::text)), 0)) FROM ";

  private Audit() {}

  static void check(Connection source, Path lake, Scenario scenario) throws SQLException {
    try (CountingCatalog catalog = CountingCatalog.open(lake)) {
      for (String table : scenario.tableNames()) {
        checkSums(source, catalog, table);
      }
    }
  }

  /** For a table of any size, with the columns {@code id}, {@code total} and {@code note}. */
  static void checkSums(Connection source, Catalog catalog, String table) throws SQLException {
    Table target = catalog.loadTable(TableIdentifier.of("public", table));
    Sums sums = new Sums();
    ParquetFiles.forEach(
        IcebergGenerics.read(target).select("id", "total", "note").build(),
        row ->
            sums.add(
                (Long) row.getField("id"),
                (BigDecimal) row.getField("total"),
                row.getField("note")));
    compare(source, table, sums);
  }

  /** The same for an upsert table with too many commits for Iceberg's reader. */
  static void checkUpsertSums(Connection source, Catalog catalog, String table)
      throws SQLException {
    Table upserts = catalog.loadTable(TableIdentifier.of("public", table));
    Sums sums = new Sums();
    UpsertRows.forEach(
        upserts,
        upserts.schema().select("id", "total", "note"),
        row ->
            sums.add(
                row.get(0, Long.class), row.get(1, BigDecimal.class), row.get(2, Object.class)));
    compare(source, table, sums);
  }

  private static void compare(Connection source, String table, Sums sums) throws SQLException {
    String expected = Queries.text(source, SUMS + table);
    String found = sums.text();
    if (!found.equals(expected)) {
      throw new IllegalStateException(
          table + " sums to " + found + " in the lake, and in the source to " + expected);
    }
  }

  /** Compares every row of a table that fits in memory, and returns how many there are. */
  static long checkRows(Connection source, Catalog catalog, String table) throws SQLException {
    List<Map<String, String>> expected =
        Queries.list(source, Audit::values, "SELECT * FROM " + table);
    Map<Map<String, String>, Integer> surplus = new HashMap<>();
    expected.forEach(row -> surplus.merge(row, -1, Integer::sum));
    Table target = catalog.loadTable(TableIdentifier.of("public", table));
    ParquetFiles.forEach(
        IcebergGenerics.read(target).build(),
        row -> surplus.merge(values(target, row), 1, Integer::sum));
    surplus.values().removeIf(count -> count == 0);
    if (!surplus.isEmpty()) {
      throw new IllegalStateException(
          "%d rows of %s are too often (+) or too seldom (-) in the lake, such as %s"
              .formatted(surplus.size(), table, surplus.entrySet().stream().limit(5).toList()));
    }
    return expected.size();
  }

  /**
   * Requires a rewrite of the table between any two of its copies, and returns how many came after
   * the first. Counting alone would be too lenient, as one copy can serve several rewrites.
   */
  static int checkCopies(Lake lake, MirroredTable table, List<Migrations.Rewrite> rewrites) {
    List<Long> copies = new ArrayList<>();
    ParquetFiles.forEach(
        IcebergGenerics.read(lake.catalog().loadTable(lake.changelogId(table.id())))
            .where(
                Expressions.and(Expressions.equal("_op", "C"), Expressions.equal("_update", false)))
            .select("_op", "_update", "_commit_lsn")
            .build(),
        row -> copies.add((Long) row.getField("_commit_lsn")));
    Collections.sort(copies);
    if (copies.isEmpty()) {
      throw new IllegalStateException("the changelog of " + table.name() + " shows no first copy");
    }
    for (int i = 1; i < copies.size(); i++) {
      long previous = copies.get(i - 1);
      long copy = copies.get(i);
      if (rewrites.stream()
          .filter(rewrite -> rewrite.oid() == table.source().oid())
          .noneMatch(rewrite -> previous < rewrite.position() && rewrite.position() < copy)) {
        throw new IllegalStateException(
            "no migration needed the copy of " + table.name() + " at " + Boundary.lsn(copy));
      }
    }
    return copies.size() - 1;
  }

  private static Map<String, String> values(ResultSet row) throws SQLException {
    Map<String, String> values = new TreeMap<>();
    ResultSetMetaData columns = row.getMetaData();
    for (int i = 1; i <= columns.getColumnCount(); i++) {
      boolean time = columns.getColumnType(i) == Types.TIMESTAMP;
      Object value = time ? row.getObject(i, LocalDateTime.class) : row.getObject(i);
      values.put(columns.getColumnName(i), String.valueOf(value));
    }
    return values;
  }

  /** Goes by the schema, as a row of a file with deletes also holds its position. */
  private static Map<String, String> values(Table target, Record row) {
    Map<String, String> values = new TreeMap<>();
    target.schema().columns().stream()
        .map(field -> field.name())
        .filter(name -> !name.equals(TargetSchema.EXACT))
        .forEach(name -> values.put(name, String.valueOf(row.getField(name))));
    return values;
  }

  /** The lake's side of {@link #SUMS}. */
  private static final class Sums {
    private long rows;
    private long ids;
    private long cents;
    private long noteLengths;

    void add(long id, BigDecimal total, @Nullable Object note) {
      rows++;
      ids += id;
      cents += total.unscaledValue().longValueExact();
      noteLengths += Objects.toString(note, "").length();
    }

    String text() {
      return rows
          + " "
          + ids
          + " "
          + BigDecimal.valueOf(cents, 2).toPlainString()
          + " "
          + noteLengths;
    }
  }
}
