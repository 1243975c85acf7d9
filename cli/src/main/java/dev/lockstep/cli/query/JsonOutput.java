package dev.lockstep.cli.query;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/** A JSON array with an object on each line. Numbers keep every digit. */
final class JsonOutput {
  static final String AS_JSON = "CAST(to_json(COLUMNS(*)) AS varchar)";

  private static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .streamReadConstraints(
              StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
          .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
          .disable(StreamWriteFeature.FLUSH_PASSED_TO_STREAM)
          .build();

  private JsonOutput() {}

  static long print(ResultSet rows, PrintWriter out) throws SQLException {
    List<String> names = TextRows.names(rows);
    long count = 0;
    out.print('[');
    for (; rows.next(); count++) {
      out.print(count == 0 ? "\n" : ",\n");
      try (JsonGenerator json = JSON.createGenerator(out)) {
        json.writeStartObject();
        for (int i = 0; i < names.size(); i++) {
          json.writeFieldName(names.get(i));
          copy(requireNonNullElse(rows.getString(i + 1), "null"), json);
        }
        json.writeEndObject();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    out.print(count == 0 ? "]\n" : "\n]\n");
    return count;
  }

  /** DuckDB writes NaN and Infinity bare, which JSON does not allow. */
  private static void copy(String value, JsonGenerator json) throws IOException {
    try (JsonParser parser = JSON.createParser(value)) {
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        if (!token.isNumeric()) {
          json.copyCurrentEvent(parser);
        } else if (parser.isNaN()) {
          json.writeString(parser.getText());
        } else {
          json.writeNumber(parser.getText());
        }
      }
    }
  }
}
