package dev.lockstep.cli.query;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Results as text. DuckDB prints them, as JDBC's types would shift or round some values. */
final class TextRows {
  static final String AS_TEXT = "CAST(COLUMNS(*) AS varchar)";

  private TextRows() {}

  static List<String> names(ResultSet rows) throws SQLException {
    List<String> names = new ArrayList<>();
    for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
      names.add(rows.getMetaData().getColumnLabel(column));
    }
    return names;
  }

  static List<@Nullable String> current(ResultSet rows, int width) throws SQLException {
    List<@Nullable String> row = new ArrayList<>(width);
    for (int column = 1; column <= width; column++) {
      row.add(rows.getString(column));
    }
    return row;
  }

  static List<List<@Nullable String>> all(ResultSet rows) throws SQLException {
    int width = rows.getMetaData().getColumnCount();
    List<List<@Nullable String>> all = new ArrayList<>();
    while (rows.next()) {
      all.add(current(rows, width));
    }
    return all;
  }
}
