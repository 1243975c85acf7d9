package dev.lockstep.core.state;

import dev.lockstep.core.name.LakeName;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A time during which a table kept its names and columns, and the lake either had all its changes
 * or lacked some. It lasts until the next.
 *
 * @param after the number of the last change before it
 * @param since the time of the commit that began it
 * @param name null once the table is gone
 * @param columns the lake names of that version's columns, in attribute order
 * @param wholeAfter the lake has every change after this number, or null if it lacks some
 * @param dated whether it began with that very commit. A gap may be noticed long after it began.
 */
public record Era(
    long after,
    Instant since,
    @Nullable LakeName name,
    int version,
    List<String> columns,
    @Nullable Long wholeAfter,
    boolean dated) {

  public Era undated() {
    return new Era(after, since, name, version, columns, wholeAfter, false);
  }

  Era withWholeAfter(@Nullable Long sequence) {
    return new Era(after, since, name, version, columns, sequence, dated);
  }

  /** A table's shape as it was then. */
  public Shape of(Shape now) {
    List<Column> then = now.columnsAt(version);
    List<Column> all = new ArrayList<>();
    for (Column column : now.columns()) {
      int place = then.indexOf(column);
      if (place >= 0) {
        all.add(column.named(column.sourceName(), columns.get(place)).endedAt(0));
      } else if (column.since() <= version) {
        all.add(column);
      }
    }
    return new Shape(all, now.versions().subList(0, version), now.nextId());
  }
}
