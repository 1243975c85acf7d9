package dev.lockstep.sink.row;

import dev.lockstep.core.state.Shape;
import dev.lockstep.core.value.Values;
import dev.lockstep.sink.lake.TargetSchema;
import dev.lockstep.sink.parquet.Row;
import java.util.Arrays;
import java.util.Set;
import org.apache.iceberg.Schema;

/** Lays values out as rows of a target. */
public final class TargetRows {
  private final Schema schema;
  private final int[] exact;
  private final int exactCount;
  private final boolean hasLeaf;
  private final int width;
  private final Set<Integer> indexedKey;

  public TargetRows(Shape shape, int version) {
    schema = TargetSchema.of(shape, version);
    exact = TargetCursor.exactIndexes(shape.columnsAt(version));
    exactCount = (int) Arrays.stream(exact).filter(index -> index >= 0).count();
    hasLeaf = shape.version(version).hasLeaf();
    width = schema.columns().size();
    indexedKey = KeySearch.indexedFields(shape, version);
  }

  /** The field ids by which its files are indexed, if they are. */
  public Set<Integer> indexedKey() {
    return indexedKey;
  }

  public Schema schema() {
    return schema;
  }

  public Row of(Values values) {
    Row row = new Row(width);
    Row texts = null;
    for (int i = 0; i < exact.length; i++) {
      row.set(i, values.value(i));
      String text = exact[i] < 0 ? null : values.exact(i);
      if (text != null) {
        if (texts == null) {
          texts = new Row(exactCount);
          row.set(exact.length, texts);
        }
        texts.set(exact[i], text);
      }
    }
    if (hasLeaf) {
      row.set(width - 1, values.leaf());
    }
    return row;
  }
}
