package dev.lockstep.core.state;

import dev.lockstep.core.value.ValueType;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the config does to a table, beyond its choice of columns. It outlasts a rename of the table
 * or of a column.
 *
 * @param table the source name under which the config gave the rule
 * @param types by attribute number
 * @param where the condition that its rows must meet, as SQL
 * @param keepsPartitions whether the rows of a removed partition stay
 */
public record TableRules(
    String schema,
    String table,
    Map<Integer, ChosenType> types,
    @Nullable String where,
    boolean history,
    boolean keepsPartitions) {
  public static final TableRules NONE = new TableRules("", "", Map.of(), null, false, false);

  /**
   * @param column the name by which the rule knows it
   */
  public record ChosenType(String column, ValueType type) {}
}
