package dev.lockstep.core.state;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.core.json.OptionalKey;
import dev.lockstep.core.value.Mask;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Which columns of a table are left out. It is kept by attribute number, so that no rename of a
 * column or of the table lets one in.
 *
 * @param table the source name under which the config gave the rule
 * @param leftOut each column's name when it was left out, by attribute number
 * @param hidden those of them that the table still has
 * @param masks those of the hidden ones that are let in under a mask, by attribute number
 */
public record ColumnChoice(
    String schema,
    String table,
    ColumnRule rule,
    Map<Integer, String> leftOut,
    @OptionalKey List<Hidden> hidden,
    @OptionalKey Map<Integer, Mask> masks) {

  /**
   * A column that is left out.
   *
   * @param name its name now
   * @param borrowed unless the table's own rule names it, the bans on the columns that it may be a
   *     copy of, or a new name for
   */
  public record Hidden(int number, String name, List<Ban> borrowed) {}

  /** A column name that the rule of a table does not keep. */
  public record Ban(String schema, String table, String column) {}

  /** A stored choice may lack {@code hidden}. A look at the source then corrects these names. */
  public ColumnChoice(
      String schema,
      String table,
      ColumnRule rule,
      Map<Integer, String> leftOut,
      @Nullable List<Hidden> hidden,
      @Nullable Map<Integer, Mask> masks) {
    this.masks = requireNonNullElse(masks, Map.of());
    this.schema = schema;
    this.table = table;
    this.rule = rule;
    this.leftOut = leftOut;
    List<String> missing =
        rule.leaveOut().stream()
            .filter(name -> leftOut.values().stream().noneMatch(name::equalsIgnoreCase))
            .toList();
    List<Ban> bans =
        (missing.isEmpty() ? rule.leaveOut() : missing)
            .stream().map(name -> new Ban(schema, table, name)).toList();
    this.hidden =
        hidden != null
            ? hidden
            : leftOut.entrySet().stream()
                .sorted(Map.Entry.comparingByKey())
                .map(
                    column ->
                        new Hidden(
                            column.getKey(),
                            column.getValue(),
                            rule.keeps(column.getValue()) ? bans : List.of()))
                .toList();
  }

  /** The bans that keep a column out. */
  public List<Ban> bansOf(Hidden column) {
    return column.borrowed().isEmpty()
        ? List.of(new Ban(schema, table, leftOut.getOrDefault(column.number(), column.name())))
        : column.borrowed();
  }

  /** Whether today's rules allow the values that a column had at some time. */
  public boolean allows(Column column) {
    Mask mask = column.type().mask();
    return !leftOut.containsKey(column.number())
        || (mask != null && mask.equals(masks.get(column.number())));
  }

  /** Whether nothing of a column reaches the lake. */
  public boolean omits(int number) {
    return leftOut.containsKey(number) && !masks.containsKey(number);
  }
}
