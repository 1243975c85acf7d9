package dev.lockstep.core.value;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.regex.Pattern;

/** PostgreSQL's casts between scalar types, for values that the source no longer has. */
public final class Casts {
  private static final Pattern NUMBER =
      Pattern.compile("[-+]?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d{1,3})?");
  private static final String TIME_OF_DAY = "[ T]\\d\\d:\\d\\d\\S*";

  private Casts() {}

  /** The text of a value as the new type prints it. One that cannot be cast stays unreadable. */
  public static String text(ValueType from, ValueType to, String value) {
    String text = value.strip();
    if (from.kind() == ValueType.Kind.BOOLEAN) {
      text = text.equals("t") ? "1" : "0";
    }
    BigDecimal number = NUMBER.matcher(text).matches() ? new BigDecimal(text) : null;
    return switch (to.kind()) {
      case INT, LONG -> number == null ? text : number.setScale(0, rounding(from)).toPlainString();
      case DECIMAL -> number == null ? text : number.toPlainString();
      case BOOLEAN -> truth(number == null ? text : Integer.toString(Math.abs(number.signum())));
      case DATE -> text.replaceFirst(TIME_OF_DAY, "");
      case TIMESTAMP, TIMESTAMPTZ ->
          text.replaceFirst("(?<=\\d)T", " ")
              .replaceFirst("Z$", "+00")
              .replaceFirst("^[\\d-]+$", "$0 00:00:00");
      default -> text;
    };
  }

  private static RoundingMode rounding(ValueType from) {
    return from.kind() == ValueType.Kind.DECIMAL ? RoundingMode.HALF_UP : RoundingMode.HALF_EVEN;
  }

  private static String truth(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "t", "true", "y", "yes", "on", "1" -> "t";
      case "f", "false", "n", "no", "off", "0" -> "f";
      default -> text;
    };
  }
}
