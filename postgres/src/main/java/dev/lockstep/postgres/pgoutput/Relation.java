package dev.lockstep.postgres.pgoutput;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.source.ColumnDescription;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * A Relation message, which says how the tuples of a table or partition are laid out from here on.
 *
 * @param full whether updates and deletes send the whole old row
 */
public record Relation(long oid, String schema, String name, boolean full, List<Field> fields) {
  /**
   * @param identifies whether updates and deletes send its old value
   */
  record Field(String name, long typeOid, boolean identifies) {}

  public static Relation parse(Wire in) {
    long oid = in.oid();
    String schema = in.text();
    String name = in.text();
    boolean full = in.int8() == 'f';
    List<Field> fields = new ArrayList<>();
    for (int left = in.int16(); left > 0; left--) {
      boolean identifies = (in.int8() & 1) != 0;
      fields.add(new Field(in.text(), in.oid(), identifies));
      in.int32(); // The type modifier, which a description knows better.
    }
    return new Relation(oid, schema, name, full, List.copyOf(fields));
  }

  /** For each field, its index among the table's columns or -1; nothing if the two do not match. */
  public Optional<List<Integer>> fieldsOf(MirroredTable table) {
    Map<String, Long> types =
        table.source().columns().stream()
            .collect(toMap(ColumnDescription::name, ColumnDescription::typeOid));
    List<String> columns = table.columns().stream().map(Column::sourceName).toList();
    List<Integer> indexes =
        fields.stream()
            .map(
                field ->
                    Objects.equals(types.get(field.name()), field.typeOid())
                        ? columns.indexOf(field.name())
                        : -1)
            .toList();
    long matched = indexes.stream().filter(index -> index >= 0).distinct().count();
    // The names are not compared: older servers send no new message when a schema is renamed.
    return matched == columns.size()
            && fields.size() - matched
                <= table.choice().leftOut().size() - table.choice().masks().size()
        ? Optional.of(indexes)
        : Optional.empty();
  }

  /** Whether an update or a delete says enough to find its row in the lake. */
  public boolean identifiesRowsOf(MirroredTable table) {
    Shape shape = table.shape();
    Set<String> sent = fields.stream().filter(Field::identifies).map(Field::name).collect(toSet());
    return full
        || (shape.isKeyedAt(shape.current())
            && shape.identityAt(shape.current()).stream()
                .map(Column::sourceName)
                .allMatch(sent::contains));
  }
}
