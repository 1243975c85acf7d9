package dev.lockstep.cli.query;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A field as one Parquet file has it. Its name and type are those of the day when it was written,
 * and only the id ties it to a column of today.
 */
record StoredField(int id, String name, String type, List<StoredField> children) {
  /** The columns of each file, by its path. */
  static Map<String, List<StoredField>> columnsOf(List<String> paths, DuckDb duck)
      throws SQLException {
    return duck.query(
        "SELECT file_name, coalesce(field_id, -1), name, coalesce(duckdb_type, ''), num_children"
            + " FROM parquet_schema("
            + duck.list(paths.stream().map(ParquetScan::withoutWildcards).toList())
            + ") ORDER BY file_name, column_id",
        rows -> {
          Map<String, List<StoredField>> columns = new HashMap<>();
          while (rows.next()) {
            columns.put(rows.getString(1), read(rows).children());
          }
          return columns;
        });
  }

  /** Reads the field at the current row, and its descendants, which follow it depth first. */
  private static StoredField read(ResultSet rows) throws SQLException {
    int id = rows.getInt(2);
    String name = rows.getString(3);
    String type = rows.getString(4);
    List<StoredField> children = new ArrayList<>();
    for (int left = rows.getInt(5); left > 0 && rows.next(); left--) {
      children.add(read(rows));
    }
    return new StoredField(id, name, type, children);
  }
}
