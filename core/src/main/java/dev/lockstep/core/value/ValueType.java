package dev.lockstep.core.value;

import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * The type of a column in the lake, with what is needed to parse the source's text into it.
 *
 * @param precision of a decimal, else 0
 * @param scale of a decimal, else 0
 * @param delimiter between the elements of a list in the source's text
 * @param fields the one element of a list, or the fields of a struct under their lake names
 * @param mask what a string holds in place of the source's text
 */
public record ValueType(
    Kind kind, int precision, int scale, char delimiter, List<Field> fields, @Nullable Mask mask) {

  /** Each pairs a text form in the source with a type in the lake. */
  public enum Kind {
    BOOLEAN,
    INT,
    LONG,
    FLOAT,
    DOUBLE,
    DECIMAL,
    DATE,
    TIMESTAMP,
    TIMESTAMPTZ,
    STRING,
    BYTEA,
    GEOMETRY,
    VECTOR,
    LIST,
    STRUCT,
    MONEY,
    UUID,
    TIME,
    VARIANT,

    /** The time of a commit, which no column of the source has, and which always fits. */
    COMMIT_TIME
  }

  /** A nested field. */
  public record Field(String name, ValueType type) {}

  public static ValueType of(Kind kind) {
    return new ValueType(kind, 0, 0, ',', List.of(), null);
  }

  public static ValueType decimal(int precision, int scale) {
    return new ValueType(Kind.DECIMAL, precision, scale, ',', List.of(), null);
  }

  static ValueType money(int precision, int scale) {
    return new ValueType(Kind.MONEY, precision, scale, ',', List.of(), null);
  }

  public static ValueType masked(Mask mask) {
    return new ValueType(Kind.STRING, 0, 0, ',', List.of(), mask);
  }

  /** Whether values that differ in the source differ in the lake. */
  public boolean tellsValuesApart() {
    return mask == null || mask.method() == Mask.Method.HASH;
  }

  /** Whether some value of the source does not fit, so that its text must be kept beside it. */
  public boolean canBeInexact() {
    return switch (kind) {
      case DECIMAL, MONEY, TIME, VARIANT, DATE, TIMESTAMP, TIMESTAMPTZ, LIST -> true;
      case STRUCT -> fields.stream().anyMatch(field -> field.type().canBeInexact());
      default -> false;
    };
  }

  /** How many field ids its nested fields take. */
  public int nestedIds() {
    return kind == Kind.VECTOR
        ? 1
        : fields.stream().mapToInt(field -> 1 + field.type().nestedIds()).sum();
  }

  /** The Iceberg type, whose nested fields are numbered from {@code firstId}, depth first. */
  public Type icebergType(int firstId) {
    return switch (kind) {
      case BOOLEAN -> Types.BooleanType.get();
      case INT -> Types.IntegerType.get();
      case LONG -> Types.LongType.get();
      case FLOAT -> Types.FloatType.get();
      case DOUBLE -> Types.DoubleType.get();
      case UUID -> Types.UUIDType.get();
      case TIME -> Types.TimeType.get();
      case VARIANT -> Types.VariantType.get();
      case DECIMAL, MONEY -> Types.DecimalType.of(precision, scale);
      case DATE -> Types.DateType.get();
      case TIMESTAMP -> Types.TimestampType.withoutZone();
      case TIMESTAMPTZ, COMMIT_TIME -> Types.TimestampType.withZone();
      case STRING -> Types.StringType.get();
      case BYTEA, GEOMETRY -> Types.BinaryType.get();
      case VECTOR -> Types.ListType.ofOptional(firstId, Types.FloatType.get());
      case LIST ->
          Types.ListType.ofOptional(firstId, fields.get(0).type().icebergType(firstId + 1));
      case STRUCT -> struct(firstId);
    };
  }

  private Type struct(int firstId) {
    List<Types.NestedField> nested = new ArrayList<>();
    int id = firstId;
    for (Field field : fields) {
      nested.add(Types.NestedField.optional(id, field.name(), field.type().icebergType(id + 1)));
      id += 1 + field.type().nestedIds();
    }
    return Types.StructType.of(nested);
  }
}
