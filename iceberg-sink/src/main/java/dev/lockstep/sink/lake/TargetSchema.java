package dev.lockstep.sink.lake;

import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.Shape;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.avro.AvroSchemaUtil;
import org.apache.iceberg.types.Types;

/** The columns of a target: the source's, then {@code _exact} and {@code _leaf} where needed. */
public final class TargetSchema {
  public static final String EXACT = "_exact";

  private TargetSchema() {}

  public static Schema of(Shape shape, int version) {
    return of(shape.columnsAt(version), shape.version(version));
  }

  /**
   * A target's schema with its columns' comments.
   *
   * @param comments by attribute number
   */
  public static Schema commented(Shape shape, Map<Integer, String> comments) {
    Map<Integer, String> byField = new HashMap<>();
    for (Column column : shape.columnsAt(shape.current())) {
      Optional.ofNullable(comments.get(column.number()))
          .ifPresent(text -> byField.put(column.targetId(), text));
    }
    return new Schema(
        of(shape, shape.current()).columns().stream()
            .map(
                field ->
                    Types.NestedField.from(field).withDoc(byField.get(field.fieldId())).build())
            .toList());
  }

  /** The part of a version's schema that holds the given columns. */
  public static Schema of(List<Column> columns, Shape.Version version) {
    List<Types.NestedField> fields = new ArrayList<>();
    List<Types.NestedField> exact = new ArrayList<>();
    Set<String> taken = new HashSet<>();
    columns.stream()
        .filter(column -> column.until() == 0)
        .forEach(column -> taken.add(AvroSchemaUtil.makeCompatibleName(column.name())));
    for (Column column : columns) {
      int id = column.targetId();
      String name = column.until() == 0 ? column.name() : takeFreeName(column, taken);
      fields.add(Types.NestedField.optional(id, name, column.type().icebergType(id + 2)));
      if (column.type().canBeInexact()) {
        exact.add(Types.NestedField.optional(id + 1, name, Types.StringType.get()));
      }
    }
    if (!exact.isEmpty()) {
      fields.add(Types.NestedField.optional(version.exactId(), EXACT, Types.StructType.of(exact)));
    }
    if (version.hasLeaf()) {
      fields.add(ChangelogSchema.LEAF);
    }
    return new Schema(fields);
  }

  /**
   * A rename makes no version, so an ended column may share its name with one that has taken it
   * since. Any free name will do, as rows are read by field id.
   *
   * @param taken names as Parquet files spell them
   */
  private static String takeFreeName(Column ended, Set<String> taken) {
    String name = ended.name();
    while (!taken.add(AvroSchemaUtil.makeCompatibleName(name))) {
      name += "_ended";
    }
    return name;
  }
}
