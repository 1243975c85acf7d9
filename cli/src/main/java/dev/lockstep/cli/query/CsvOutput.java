package dev.lockstep.cli.query;

import java.io.PrintWriter;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** CSV as PostgreSQL writes it: a header, nothing for NULL, and {@code ""} for an empty text. */
final class CsvOutput {
  private static final Pattern NEEDS_QUOTES = Pattern.compile("[\",\r\n]");

  private CsvOutput() {}

  static long print(ResultSet rows, PrintWriter out) throws SQLException {
    List<String> names = TextRows.names(rows);
    out.print(line(names));
    long count = 0;
    for (; rows.next(); count++) {
      out.print(line(TextRows.current(rows, names.size())));
    }
    return count;
  }

  private static String line(List<? extends @Nullable String> values) {
    StringJoiner line = new StringJoiner(",", "", "\n");
    for (String value : values) {
      line.add(value == null ? "" : field(value));
    }
    return line.toString();
  }

  private static String field(String value) {
    return value.isEmpty() || NEEDS_QUOTES.matcher(value).find()
        ? '"' + value.replace("\"", "\"\"") + '"'
        : value;
  }
}
