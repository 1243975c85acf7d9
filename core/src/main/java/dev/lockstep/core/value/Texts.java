package dev.lockstep.core.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.variants.Variant;
import org.jspecify.annotations.Nullable;

/**
 * Prints a lake value as text that PostgreSQL reads back. Equal values print alike, whether they
 * came from a changelog or from a query, so rows can be compared as text.
 */
public final class Texts {

  private Texts() {}

  /** Our spelling of a value that PostgreSQL printed. */
  public static @Nullable String canonical(ValueType type, @Nullable String text) {
    if (text == null) {
      return null;
    }
    byte[] bytes = text.getBytes(UTF_8);
    ValueParser parser = ValueParser.of(type);
    Object value = parser.parse(bytes, 0, bytes.length);
    return parser.inexact() ? text : print(type, value);
  }

  public static @Nullable String print(ValueType type, @Nullable Object value) {
    if (value == null) {
      return null;
    }
    return switch (type.kind()) {
      case BOOLEAN -> (Boolean) value ? "t" : "f";
      case INT, LONG, FLOAT, DOUBLE, STRING, UUID -> value.toString();
      case TIME ->
          DateTimeFormatter.ISO_LOCAL_TIME.format(DateTimeUtil.timeFromMicros((Long) value));
      case VARIANT -> VariantText.print((Variant) value);
      case COMMIT_TIME -> TimeParser.print((Long) value, "+00");
      case DECIMAL, MONEY -> ((BigDecimal) value).stripTrailingZeros().toPlainString();
      case DATE -> date(LocalDate.ofEpochDay((Integer) value));
      case TIMESTAMP, TIMESTAMPTZ -> ValueTypes.text(type, value);
      case BYTEA -> "\\x" + hex((ByteBuffer) value);
      case GEOMETRY -> hex((ByteBuffer) value);
      case VECTOR ->
          ((List<?>) value)
              .stream().map(String::valueOf).collect(Collectors.joining(",", "[", "]"));
      case LIST ->
          ((List<?>) value)
              .stream()
                  .map(element -> quoted(type.fields().get(0).type(), element, "NULL"))
                  .collect(Collectors.joining(String.valueOf(type.delimiter()), "{", "}"));
      case STRUCT ->
          IntStream.range(0, type.fields().size())
              .mapToObj(
                  i ->
                      quoted(
                          type.fields().get(i).type(),
                          ((StructLike) value).get(i, Object.class),
                          ""))
              .collect(Collectors.joining(",", "(", ")"));
    };
  }

  /** Whether values that print alike here also print alike in PostgreSQL. */
  public static boolean keepsSpelling(ValueType type) {
    return type.kind() != ValueType.Kind.DECIMAL
        && type.fields().stream().allMatch(field -> keepsSpelling(field.type()));
  }

  private static String quoted(ValueType type, @Nullable Object value, String forNull) {
    String text = print(type, value);
    return text == null ? forNull : '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }

  private static String date(LocalDate day) {
    int year = day.getYear();
    return String.format(
        Locale.ROOT,
        "%04d-%02d-%02d%s",
        year > 0 ? year : 1 - year,
        day.getMonthValue(),
        day.getDayOfMonth(),
        year > 0 ? "" : " BC");
  }

  private static String hex(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.duplicate().get(bytes);
    return HexFormat.of().formatHex(bytes);
  }
}
