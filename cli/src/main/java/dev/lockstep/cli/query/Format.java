package dev.lockstep.cli.query;

import java.io.PrintWriter;

/** The ways to print a query's result. */
public enum Format {
  TABLE,
  CSV,
  JSON,
  COPY;

  /** Whether it is for a program, and so must keep control characters as they are. */
  public boolean isRaw() {
    return this == CSV || this == COPY;
  }

  /** Runs a query, prints its result, and returns the number of rows. */
  public long print(LakeQuery query, String sql, PrintWriter out) {
    return switch (this) {
      case TABLE -> query.runMapped(sql, TextRows.AS_TEXT, rows -> TableOutput.print(rows, out));
      case CSV -> query.runMapped(sql, TextRows.AS_TEXT, rows -> CsvOutput.print(rows, out));
      case COPY -> query.printForCopy(sql, out);
      case JSON -> query.runMapped(sql, JsonOutput.AS_JSON, rows -> JsonOutput.print(rows, out));
    };
  }
}
