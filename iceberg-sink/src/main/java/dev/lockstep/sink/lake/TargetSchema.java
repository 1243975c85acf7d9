package dev.lockstep.sink.lake;

import dev.lockstep.sink.state.Column;
import dev.lockstep.sink.state.Shape;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;

/** The columns of a target: the source's, then {@code _exact} and {@code _leaf} where needed. */
public final class TargetSchema {
  public static final String EXACT = "_exact";

  private TargetSchema() {}

  public static Schema of(Shape shape, int version) {
    return of(shape.columnsAt(version), shape.version(version));
  }

  /** The part of a version's schema that holds the given columns. */
  public static Schema of(List<Column> columns, Shape.Version version) {
    List<Types.NestedField> fields = new ArrayList<>();
    List<Types.NestedField> exact = new ArrayList<>();
    for (Column column : columns) {
      int id = column.targetId();
      fields.add(Types.NestedField.optional(id, column.name(), column.type().icebergType(id + 2)));
      if (column.type().canBeInexact()) {
        exact.add(Types.NestedField.optional(id + 1, column.name(), Types.StringType.get()));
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
}
