package dev.lockstep.core.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.math.BigDecimal;
import java.util.Set;
import java.util.TreeSet;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.variants.PhysicalType;
import org.apache.iceberg.variants.ShreddedObject;
import org.apache.iceberg.variants.ValueArray;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantMetadata;
import org.apache.iceberg.variants.VariantValue;
import org.apache.iceberg.variants.Variants;
import org.jspecify.annotations.Nullable;

/**
 * Parses JSON into Iceberg's variant. A value is exact if {@link VariantText} gives its text back.
 */
final class VariantParser extends ValueParser {
  /** Engines walk a variant by recursion. */
  private static final int MAX_DEPTH = 100;

  private static final int MAX_DIGITS = 38;
  private static final ObjectMapper JSON =
      JsonMapper.builder(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxNestingDepth(MAX_DEPTH).build())
                  .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
                  .build())
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();

  VariantParser() {
    super(ValueType.Kind.VARIANT);
  }

  @Override
  @Nullable Object read(byte[] bytes, int start, int end) {
    String text = new String(bytes, start, end - start, UTF_8);
    JsonNode json;
    try {
      json = JSON.readTree(text);
    } catch (JsonProcessingException | NumberFormatException pastALimit) {
      markInexact();
      return null;
    }
    Set<String> names = new TreeSet<>(Comparators.charSequences());
    addNames(json, names);
    VariantMetadata metadata = Variants.metadata(names);
    Variant variant = Variant.from(VariantText.bytes(Variant.of(metadata, value(json, metadata))));
    // DuckDB does not tell JSON's null from SQL's.
    if (json.isNull() || !VariantText.print(variant).equals(text)) {
      markInexact();
    }
    return variant;
  }

  private static void addNames(JsonNode json, Set<String> names) {
    json.fieldNames().forEachRemaining(names::add);
    json.forEach(child -> addNames(child, names));
  }

  private static VariantValue value(JsonNode json, VariantMetadata metadata) {
    return switch (json.getNodeType()) {
      case OBJECT -> {
        ShreddedObject object = Variants.object(metadata);
        json.forEachEntry((name, child) -> object.put(name, value(child, metadata)));
        yield object;
      }
      case ARRAY -> {
        ValueArray array = Variants.array();
        json.forEach(child -> array.add(value(child, metadata)));
        yield array;
      }
      case STRING -> Variants.of(json.textValue());
      case BOOLEAN -> Variants.of(json.booleanValue());
      case NUMBER -> number(json);
      default -> Variants.ofNull();
    };
  }

  private static VariantValue number(JsonNode json) {
    if (json.isInt() || json.isLong()) {
      return json.isInt() ? Variants.of(json.intValue()) : Variants.of(json.longValue());
    }
    BigDecimal number = json.decimalValue();
    int digits = Math.max(number.precision(), number.scale());
    if (number.scale() < 0 || digits > MAX_DIGITS) {
      return Variants.of(number.doubleValue());
    }
    // Engines refuse a narrower decimal whose scale exceeds its digits.
    return digits > number.precision()
        ? Variants.of(PhysicalType.DECIMAL16, number)
        : Variants.of(number);
  }
}
