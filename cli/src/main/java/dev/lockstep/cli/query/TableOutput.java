package dev.lockstep.cli.query;

import static java.util.Objects.requireNonNullElse;

import java.io.PrintWriter;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** Aligned columns for a person to read. */
final class TableOutput {
  private static final String NULL = "NULL";
  private static final Pattern NUMBER = Pattern.compile("-?[0-9.]+(e[-+]?[0-9]+)?|" + NULL);
  private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");

  private TableOutput() {}

  static long print(ResultSet result, PrintWriter out) throws SQLException {
    List<String> names = TextRows.names(result).stream().map(TableOutput::printable).toList();
    int[] widths = names.stream().mapToInt(TableOutput::width).toArray();
    boolean[] isText = new boolean[widths.length];
    List<List<String>> rows = new ArrayList<>();
    while (result.next()) {
      List<String> row = new ArrayList<>();
      for (int i = 0; i < widths.length; i++) {
        String cell = printable(requireNonNullElse(result.getString(i + 1), NULL));
        widths[i] = Math.max(widths[i], width(cell));
        isText[i] |= !NUMBER.matcher(cell).matches();
        row.add(cell);
      }
      rows.add(row);
    }
    out.print(line(names, widths, isText));
    out.print(line(Arrays.stream(widths).mapToObj("-"::repeat).toList(), widths, isText));
    rows.forEach(row -> out.print(line(row, widths, isText)));
    return rows.size();
  }

  private static String line(List<String> cells, int[] widths, boolean[] isText) {
    StringJoiner line = new StringJoiner("  ");
    for (int i = 0; i < widths.length; i++) {
      String padding = " ".repeat(widths[i] - width(cells.get(i)));
      line.add(isText[i] ? cells.get(i) + padding : padding + cells.get(i));
    }
    return line.toString().stripTrailing() + "\n";
  }

  /** A stored value must not be able to move the terminal's cursor. */
  private static String printable(String value) {
    return CONTROL
        .matcher(value)
        .replaceAll(control -> "\\\\x%02x".formatted((int) control.group().charAt(0)));
  }

  private static int width(String cell) {
    return cell.codePointCount(0, cell.length());
  }
}
