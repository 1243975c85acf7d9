package dev.lockstep.core.value;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Comparator;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantValue;

/** A variant as {@code jsonb} prints it, and as bytes. */
public final class VariantText {
  private static final Comparator<String> JSONB_ORDER =
      Comparator.<String>comparingInt(name -> name.getBytes(UTF_8).length)
          .thenComparing(Comparators.charSequences());
  private static final Pattern ESCAPED = Pattern.compile("[\\x00-\\x1f\"\\\\]");

  private VariantText() {}

  /** What {@link Variant#from} reads. */
  public static ByteBuffer bytes(Variant variant) {
    ByteBuffer bytes = ByteBuffer.allocate(size(variant)).order(ByteOrder.LITTLE_ENDIAN);
    variant.value().writeTo(bytes, variant.metadata().writeTo(bytes, 0));
    return bytes;
  }

  public static int size(Variant variant) {
    return variant.metadata().sizeInBytes() + variant.value().sizeInBytes();
  }

  static String print(Variant variant) {
    return print(variant.value());
  }

  private static String print(VariantValue value) {
    return switch (value.type()) {
      case OBJECT ->
          StreamSupport.stream(value.asObject().fieldNames().spliterator(), false)
              .sorted(JSONB_ORDER)
              .map(name -> quoted(name) + ": " + print(value.asObject().get(name)))
              .collect(joining(", ", "{", "}"));
      case ARRAY ->
          IntStream.range(0, value.asArray().numElements())
              .mapToObj(i -> print(value.asArray().get(i)))
              .collect(joining(", ", "[", "]"));
      case STRING -> quoted((String) value.asPrimitive().get());
      case DECIMAL4, DECIMAL8, DECIMAL16 ->
          ((BigDecimal) value.asPrimitive().get()).toPlainString();
      default -> String.valueOf(value.asPrimitive().get());
    };
  }

  /** Jackson would write an escape's hexadecimal digits in upper case. */
  private static String quoted(String text) {
    return '"'
        + ESCAPED.matcher(text).replaceAll(found -> Matcher.quoteReplacement(escape(found.group())))
        + '"';
  }

  private static String escape(String character) {
    return new String(JsonStringEncoder.getInstance().quoteAsString(character))
        .toLowerCase(Locale.ROOT);
  }
}
