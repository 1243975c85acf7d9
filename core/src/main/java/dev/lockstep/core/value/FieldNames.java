package dev.lockstep.core.value;

import static java.util.Objects.requireNonNull;

import dev.lockstep.core.name.LakeNames;
import dev.lockstep.core.source.SourceType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Carries the lake names of a column's nested fields over from one description to the next. */
public final class FieldNames {
  private FieldNames() {}

  /**
   * The lake type of {@code source}, in which each field that was not renamed keeps its name.
   *
   * @param stored the lake type that {@code before} has
   */
  public static ValueType follow(SourceType source, SourceType before, ValueType stored) {
    ValueType type = ValueTypes.of(source);
    if (type.kind() != stored.kind() || type.fields().isEmpty()) {
      return type;
    }
    if (type.kind() == ValueType.Kind.LIST) {
      ValueType.Field old = stored.fields().get(0);
      ValueType element =
          follow(requireNonNull(source.element()), requireNonNull(before.element()), old.type());
      return withFields(type, List.of(new ValueType.Field(old.name(), element)));
    }
    List<SourceType.Field> oldFields = requireNonNull(before.fields());
    List<String> oldNames = oldFields.stream().map(SourceType.Field::name).toList();
    Map<String, String> earlier = new HashMap<>();
    for (int i = 0; i < oldNames.size(); i++) {
      earlier.put(oldNames.get(i), stored.fields().get(i).name());
    }
    List<SourceType.Field> newFields = requireNonNull(source.fields());
    Map<String, String> names =
        LakeNames.chooseFields(
            newFields.stream().map(SourceType.Field::name).toList(), earlier, Set.of());
    List<ValueType.Field> fields = new ArrayList<>();
    for (SourceType.Field field : newFields) {
      int was = oldNames.indexOf(field.name());
      ValueType nested =
          was < 0
              ? ValueTypes.of(field.type())
              : follow(field.type(), oldFields.get(was).type(), stored.fields().get(was).type());
      fields.add(new ValueType.Field(requireNonNull(names.get(field.name())), nested));
    }
    return withFields(type, fields);
  }

  private static ValueType withFields(ValueType type, List<ValueType.Field> fields) {
    return new ValueType(
        type.kind(), type.precision(), type.scale(), type.delimiter(), List.copyOf(fields), null);
  }
}
