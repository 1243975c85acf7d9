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
import java.util.regex.Pattern;

/** A JSON array with an object on each line. Numbers keep every digit. */
final class JsonOutput {
  /** By itself DuckDB takes a short decimal through a double, and writes 0.1f with 17 digits. */
  static final String AS_JSON =
      """
      CASE
        WHEN typeof(COLUMNS(*)) LIKE 'DECIMAL(%)' THEN COLUMNS(*)::varchar
        WHEN typeof(COLUMNS(*)) = 'FLOAT' THEN to_json(COLUMNS(*)::varchar::double)::varchar
        WHEN typeof(COLUMNS(*)) = 'FLOAT[]' THEN to_json(COLUMNS(*)::varchar::double[])::varchar
        ELSE to_json(COLUMNS(*))::varchar
      END""";

  private static final Pattern BARE_POINT = Pattern.compile("^(-?)\\.");

  private static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .enable(JsonReadFeature.ALLOW_LEADING_DECIMAL_POINT_FOR_NUMBERS)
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

  /** DuckDB writes NaN and Infinity bare, and .5 for 0.5, which JSON does not allow. */
  private static void copy(String value, JsonGenerator json) throws IOException {
    try (JsonParser parser = JSON.createParser(value)) {
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        if (!token.isNumeric()) {
          json.copyCurrentEvent(parser);
        } else if (parser.isNaN()) {
          json.writeString(parser.getText());
        } else {
          json.writeNumber(BARE_POINT.matcher(parser.getText()).replaceFirst("$10."));
        }
      }
    }
  }
}
