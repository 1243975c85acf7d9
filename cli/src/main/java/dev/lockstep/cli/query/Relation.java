package dev.lockstep.cli.query;

import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.value.ValueType;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/**
 * A table or a view that a query can name. No file is read until its rows are asked for.
 *
 * @param shape of the mirrored table that it shows, if any
 */
record Relation(Schema schema, @Nullable Shape shape, Rows rows) {
  /** Gives a query of the rows, of which at least those that are needed can be read. */
  interface Rows {
    String sql(Need need) throws SQLException;
  }

  /** The lake types of its columns by name, which tell more than Iceberg's do. */
  Map<String, ValueType> types() {
    Map<String, ValueType> types = new HashMap<>();
    for (Column column : shape == null ? List.<Column>of() : shape.columns()) {
      Optional.ofNullable(schema.findField(column.targetId()))
          .ifPresent(field -> types.put(field.name(), column.type()));
    }
    return types;
  }
}
