package dev.lockstep.sink.history;

import dev.lockstep.core.name.LakeNames;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.value.ValueType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.DataFile;

/**
 * A history table has its target's columns and two more, so a target's readers and writers serve
 * it.
 */
final class HistoryShape {
  private static final String VALID_FROM = "_valid_from";
  private static final String VALID_TO = "_valid_to";

  /** They come after every column of the source, and have ids of Lockstep's own. */
  private static final Column FROM = own(Integer.MAX_VALUE - 1, VALID_FROM, 20);

  private static final Column TO = own(Integer.MAX_VALUE, VALID_TO, 22);

  private HistoryShape() {}

  /** It has no key, as each key has many rows. */
  static Shape of(Shape table) {
    Set<String> taken = new HashSet<>(Set.of(VALID_FROM, VALID_TO));
    table.columns().forEach(column -> taken.add(column.name()));
    List<Column> columns = new ArrayList<>();
    for (Column column : table.columns()) {
      boolean clashes = column.name().equals(VALID_FROM) || column.name().equals(VALID_TO);
      columns.add(
          clashes
              ? column.named(column.sourceName(), LakeNames.choose(column.name(), taken::contains))
              : column);
    }
    columns.addAll(List.of(FROM, TO));
    List<Shape.Version> versions =
        table.versions().stream()
            .map(version -> new Shape.Version(List.of(), version.exactId(), version.hasLeaf()))
            .toList();
    return new Shape(columns, versions, table.nextId());
  }

  static Column validTo() {
    return TO;
  }

  /** False if a file's statistics show that all its rows have ended. */
  static boolean mayHoldCurrentRows(DataFile file) {
    Map<Integer, Long> nulls = file.nullValueCounts();
    return nulls == null || nulls.getOrDefault(TO.targetId(), 1L) > 0;
  }

  private static Column own(int number, String name, int id) {
    return new Column(
        number, name, name, ValueType.of(ValueType.Kind.COMMIT_TIME), 1, 0, id, id, id, null);
  }
}
