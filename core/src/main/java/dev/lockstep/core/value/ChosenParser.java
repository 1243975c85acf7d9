package dev.lockstep.core.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.DateTimeException;
import java.time.LocalTime;
import java.util.UUID;
import java.util.regex.Pattern;
import org.apache.iceberg.util.DateTimeUtil;
import org.jspecify.annotations.Nullable;

/** Parses the types that a column has only by a rule's choice. */
final class ChosenParser extends ValueParser {
  /** As the C locale prints it. In any other, a point may stand between thousands. */
  private static final Pattern DOLLARS = Pattern.compile("-?\\$[0-9,]+\\.[0-9]{2}");

  private static final String END_OF_DAY = "24:00:00";

  private final ValueType.Kind kind;
  private final @Nullable ValueParser amount;

  ChosenParser(ValueType type) {
    super(type.kind());
    kind = type.kind();
    amount = kind == ValueType.Kind.MONEY ? new DecimalParser(type) : null;
  }

  @Override
  @Nullable Object read(byte[] bytes, int start, int end) {
    String text = new String(bytes, start, end - start, UTF_8);
    if (amount != null) {
      return readMoney(amount, text);
    }
    try {
      return kind == ValueType.Kind.UUID ? UUID.fromString(text) : readTime(text);
    } catch (IllegalArgumentException | DateTimeException e) {
      throw malformed("not in its usual form");
    }
  }

  private @Nullable Object readMoney(ValueParser number, String text) {
    if (!DOLLARS.matcher(text).matches()) {
      markInexact();
      return null;
    }
    byte[] digits = text.replace("$", "").replace(",", "").getBytes(UTF_8);
    return readPart(number, digits, 0, digits.length);
  }

  private Long readTime(String text) {
    if (text.equals(END_OF_DAY)) {
      markInexact();
      return DateTimeUtil.microsFromTime(LocalTime.MAX);
    }
    return DateTimeUtil.microsFromTime(LocalTime.parse(text));
  }
}
