package dev.lockstep.core.value;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.error.Spelling;
import dev.lockstep.core.source.ColumnDescription;
import dev.lockstep.core.source.SourceType;
import dev.lockstep.core.source.TableDescription;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The lake types that a rule may give a column in place of its usual one. */
public final class ChosenTypes {
  private static final Pattern DECIMAL = Pattern.compile("decimal\\((\\d{1,3}),(\\d{1,3})\\)");
  private static final int MAX_DIGITS = 38;
  private static final Set<String> NUMBERS = Set.of("numeric", "int2", "int4", "int8");

  private ChosenTypes() {}

  /** Reads a type in Iceberg's spelling. */
  public static ValueType parse(String text) {
    String name = text.toLowerCase(Locale.ROOT).replace(" ", "");
    Matcher decimal = DECIMAL.matcher(name);
    if (decimal.matches()) {
      int precision = Integer.parseInt(decimal.group(1));
      int scale = Integer.parseInt(decimal.group(2));
      if (precision < 1 || precision > MAX_DIGITS || scale > precision) {
        throw LockstepException.usage(
            "Iceberg has no " + name,
            "give 1 to 38 digits, and no more than those after the point");
      }
      return ValueType.decimal(precision, scale);
    }
    return switch (name) {
      case "string" -> ValueType.of(ValueType.Kind.STRING);
      case "uuid" -> ValueType.of(ValueType.Kind.UUID);
      case "time" -> ValueType.of(ValueType.Kind.TIME);
      case "variant" -> ValueType.of(ValueType.Kind.VARIANT);
      default ->
          throw LockstepException.usage(
              Spelling.quote(text) + " is not a type that a column can be given",
              "write decimal(18,4), uuid, time, variant or string");
    };
  }

  /** The type that a column then has, unless it cannot have that one. */
  public static Optional<ValueType> of(
      TableDescription table, ColumnDescription column, ValueType chosen) {
    SourceType source = column.type();
    // No engine compares variants, so a delete could not find its row by one.
    boolean identifies = table.key().isEmpty() || table.key().contains(column.number());
    if (chosen.kind() == ValueType.Kind.DECIMAL && source.name().equals("money")) {
      return Optional.of(ValueType.money(chosen.precision(), chosen.scale()));
    }
    boolean fits =
        switch (chosen.kind()) {
          case DECIMAL -> NUMBERS.contains(source.name());
          case UUID -> source.name().equals("uuid");
          case TIME -> source.name().equals("time");
          case VARIANT -> source.name().matches("jsonb?") && !identifies;
          default -> true;
        };
    return fits ? Optional.of(chosen) : Optional.empty();
  }
}
