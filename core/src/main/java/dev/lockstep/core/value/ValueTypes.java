package dev.lockstep.core.value;

import static java.util.Objects.requireNonNull;

import dev.lockstep.core.name.LakeNames;
import dev.lockstep.core.source.SourceType;
import dev.lockstep.core.value.ValueType.Kind;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** Chooses the lake type of a source type, and says how the lake follows a change of type. */
public final class ValueTypes {
  private static final int MAX_DIGITS = 38;
  private static final ValueType PLAIN_NUMERIC = ValueType.decimal(MAX_DIGITS, 18);
  private static final ValueType STRING = ValueType.of(Kind.STRING);

  /** Types that print the very characters that they store. */
  private static final Set<String> VERBATIM = Set.of("text", "varchar", "bpchar", "citext.citext");

  /** The catalog calls these arrays, but they print without braces. */
  private static final Set<String> FALSE_ARRAYS = Set.of("int2vector", "oidvector");

  /** What becomes of stored values when a column changes its type. The cheapest comes first. */
  public enum Follow {
    /** They stand as they are. */
    SAME,
    /** Iceberg reads them as the new type, and their exact texts stay valid. */
    PROMOTED,
    /** Each is printed by {@link ValueTypes#text} and parsed as the new type. */
    CONVERTED,
    /** They may print differently in the source now, which only a copy can tell. */
    COPY
  }

  private ValueTypes() {}

  public static ValueType of(SourceType source) {
    if (source.element() != null && !FALSE_ARRAYS.contains(source.name())) {
      ValueType.Field element = new ValueType.Field("element", of(source.element()));
      return new ValueType(Kind.LIST, 0, 0, source.delimiter(), List.of(element), null);
    }
    if (source.fields() != null) {
      return struct(source.fields());
    }
    return switch (source.name()) {
      case "bool" -> ValueType.of(Kind.BOOLEAN);
      case "int2", "int4" -> ValueType.of(Kind.INT);
      case "int8" -> ValueType.of(Kind.LONG);
      case "float4" -> ValueType.of(Kind.FLOAT);
      case "float8" -> ValueType.of(Kind.DOUBLE);
      case "numeric" -> numeric(source.modifier());
      case "date" -> ValueType.of(Kind.DATE);
      case "timestamp" -> ValueType.of(Kind.TIMESTAMP);
      case "timestamptz" -> ValueType.of(Kind.TIMESTAMPTZ);
      case "bytea" -> ValueType.of(Kind.BYTEA);
      case "vector.vector" -> ValueType.of(Kind.VECTOR);
      case "postgis.geometry", "postgis.geography" -> ValueType.of(Kind.GEOMETRY);
      default -> STRING;
    };
  }

  /** How to follow a change of type for which PostgreSQL did not rewrite the table. */
  public static Follow follow(SourceType before, SourceType after) {
    if (after.reinterprets(before)) {
      return Follow.COPY;
    }
    if (before.element() != null && after.element() != null) {
      return of(before).kind() == of(after).kind()
          ? nested(follow(before.element(), after.element()))
          : Follow.COPY;
    }
    if (before.fields() != null && after.fields() != null) {
      return followFields(before.fields(), after.fields());
    }
    if (before.labels() != null && after.labels() != null) {
      return Follow.SAME;
    }
    if (before.name().equals(after.name())) {
      return before.name().equals("numeric")
          ? followNumeric(before.modifier(), after.modifier())
          : Follow.SAME;
    }
    if (VERBATIM.contains(before.name()) && VERBATIM.contains(after.name())) {
      return Follow.SAME;
    }
    return isTimestamp(before) && isTimestamp(after) ? Follow.CONVERTED : Follow.COPY;
  }

  /**
   * The source's text of an exact value, of a type that can be {@link Follow#CONVERTED}.
   *
   * @param value as {@link ValueParser} returns it, or Iceberg's internal reader
   */
  public static String text(ValueType type, Object value) {
    return switch (type.kind()) {
      case DECIMAL -> ((BigDecimal) value).toPlainString();
      case TIMESTAMP -> TimeParser.print((Long) value, "");
      case TIMESTAMPTZ -> TimeParser.print((Long) value, "+00");
      case STRING -> value.toString();
      default -> throw new IllegalArgumentException("a " + type.kind() + " is never converted");
    };
  }

  private static ValueType struct(List<SourceType.Field> sourceFields) {
    if (sourceFields.isEmpty()) {
      return STRING; // Parquet has no empty group.
    }
    Map<String, String> names =
        LakeNames.chooseFields(
            sourceFields.stream().map(SourceType.Field::name).toList(), Map.of(), Set.of());
    List<ValueType.Field> fields = new ArrayList<>();
    for (SourceType.Field field : sourceFields) {
      String name = requireNonNull(names.get(field.name()));
      fields.add(new ValueType.Field(name, of(field.type())));
    }
    return new ValueType(Kind.STRUCT, 0, 0, ',', List.copyOf(fields), null);
  }

  private static ValueType numeric(int modifier) {
    if (modifier < 0) {
      return PLAIN_NUMERIC;
    }
    // Unlike PostgreSQL, Iceberg wants a scale between zero and the precision.
    Digits digits = Digits.of(modifier);
    int scale = Math.max(digits.scale(), 0);
    int precision = Math.max(digits.precision() - digits.scale(), 0) + scale;
    return precision <= MAX_DIGITS ? ValueType.decimal(precision, scale) : STRING;
  }

  private static Follow followNumeric(int before, int after) {
    if (before != after && after >= 0) {
      if (before < 0 || !Digits.of(after).widens(Digits.of(before))) {
        return Follow.COPY;
      }
    }
    ValueType from = numeric(before);
    ValueType to = numeric(after);
    if (from.equals(to)) {
      return Follow.SAME;
    }
    boolean decimals = from.kind() == Kind.DECIMAL && to.kind() == Kind.DECIMAL;
    return decimals && from.scale() == to.scale() ? Follow.PROMOTED : Follow.CONVERTED;
  }

  private static Follow followFields(List<SourceType.Field> before, List<SourceType.Field> after) {
    return IntStream.range(0, before.size())
        .mapToObj(i -> nested(follow(before.get(i).type(), after.get(i).type())))
        .max(Comparator.naturalOrder())
        .orElse(Follow.SAME);
  }

  private static Follow nested(Follow inner) {
    return inner == Follow.CONVERTED ? Follow.COPY : inner;
  }

  private static boolean isTimestamp(SourceType type) {
    return type.name().equals("timestamp") || type.name().equals("timestamptz");
  }

  /** The {@code p} and {@code s} of {@code numeric(p,s)}. */
  private record Digits(int precision, int scale) {
    /** After a header of 4, a modifier has the precision in its upper half and 11 signed bits. */
    static Digits of(int modifier) {
      int packed = modifier - 4;
      return new Digits(packed >>> 16, packed << 21 >> 21);
    }

    boolean widens(Digits other) {
      return scale == other.scale && precision >= other.precision;
    }
  }
}
