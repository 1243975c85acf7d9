package dev.lockstep.core.value;

import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Turns PostgreSQL's text of a value into the object that Iceberg's internal writer takes.
 *
 * <p>Every value of a mirror passes through here, so parsers work on the bytes as they arrived and
 * keep their scratch space. An instance is therefore for one thread. The source must print with
 * {@code DateStyle=ISO} and {@code bytea_output=hex}.
 */
public abstract class ValueParser {
  private final ValueType.Kind kind;
  private boolean inexact;

  ValueParser(ValueType.Kind kind) {
    this.kind = kind;
  }

  /** A parser for a column that may be masked. */
  public static ValueParser of(ValueType type, MaskKey key) {
    Mask mask = type.mask();
    return mask == null ? of(type) : new MaskParser(mask, key);
  }

  public static ValueParser of(ValueType type) {
    if (type.mask() != null) {
      throw new IllegalStateException("a masked column cannot be parsed without the key");
    }
    return switch (type.kind()) {
      case BOOLEAN, INT, LONG, FLOAT, DOUBLE, STRING, BYTEA, GEOMETRY, VECTOR ->
          new PlainParser(type.kind());
      case DECIMAL -> new DecimalParser(type);
      case DATE, TIMESTAMP, TIMESTAMPTZ -> new TimeParser(type.kind());
      case MONEY, UUID, TIME -> new ChosenParser(type);
      case COMMIT_TIME -> new TimeParser(ValueType.Kind.TIMESTAMPTZ);
      case VARIANT -> new VariantParser();
      case LIST -> new ArrayParser(type);
      case STRUCT -> new CompositeParser(type);
    };
  }

  /**
   * Parses a value that is not NULL in the source. The result shares nothing with {@code utf8}.
   *
   * @return the nearest lake value, or null if none is near
   * @throws IllegalArgumentException if PostgreSQL would not print this for the type
   */
  public final @Nullable Object parse(byte[] utf8, int offset, int length) {
    inexact = false;
    return read(utf8, offset, offset + length);
  }

  /** Whether the last value did not fit, so that only its text says what it was. */
  public final boolean inexact() {
    return inexact;
  }

  abstract @Nullable Object read(byte[] text, int start, int end);

  final void markInexact() {
    inexact = true;
  }

  /** Parses a part of this parser's value, which is inexact if any part is. */
  final @Nullable Object readPart(ValueParser part, byte[] text, int start, int end) {
    Object value = part.parse(text, start, end - start);
    inexact |= part.inexact;
    return value;
  }

  /** The text is left out of the message: it is a user's data, and messages end up in logs. */
  final IllegalArgumentException malformed(String problem) {
    return new IllegalArgumentException(
        "malformed text for a value of type " + kind + ": " + problem);
  }

  static boolean isDigit(byte character) {
    return character >= '0' && character <= '9';
  }

  /** Whether the range holds exactly this ASCII word. */
  static boolean spells(String word, byte[] text, int start, int end) {
    if (end - start != word.length()) {
      return false;
    }
    for (int i = 0; i < word.length(); i++) {
      if (text[start + i] != word.charAt(i)) {
        return false;
      }
    }
    return true;
  }
}
