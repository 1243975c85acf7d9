package dev.lockstep.bench;

import dev.lockstep.sink.lake.ParquetFiles;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.DeleteSchemaUtil;

/**
 * Reads the live rows of an upsert table whose key is {@code id}, and opens each file once.
 *
 * <p>Iceberg's reader loads all later equality deletes again for each data file, so its time grows
 * with the square of the number of commits. This goes from the newest commit to the oldest, and
 * keeps a bit for each id that a later commit has deleted.
 */
final class UpsertRows {
  /** Within one commit, position deletes apply to its own rows, and equality deletes do not. */
  private static final List<FileContent> ORDER_IN_COMMIT =
      List.of(FileContent.POSITION_DELETES, FileContent.DATA, FileContent.EQUALITY_DELETES);

  private final Table table;
  private final BitSet deletedIds = new BitSet();
  private final Map<String, BitSet> deletedPositions = new HashMap<>();

  private UpsertRows(Table table) {
    this.table = table;
  }

  /**
   * @param columns of which the first is {@code id}
   */
  static void forEach(Table table, Schema columns, Consumer<StructLike> action) {
    UpsertRows rows = new UpsertRows(table);
    for (ContentFile<?> file : rows.newestFirst()) {
      if (file.content() == FileContent.DATA) {
        rows.readData(file, columns, action);
      } else if (file.content() == FileContent.POSITION_DELETES) {
        rows.read(file, DeleteSchemaUtil.pathPosSchema(), rows::deletePosition);
      } else {
        rows.read(file, table.schema().select("id"), row -> rows.deletedIds.set(number(row, 0)));
      }
    }
  }

  private List<ContentFile<?>> newestFirst() {
    Map<String, ContentFile<?>> byLocation = new HashMap<>();
    for (FileScanTask task : ParquetFiles.plan(table, Expressions.alwaysTrue())) {
      byLocation.put(task.file().location(), task.file());
      for (DeleteFile deletes : task.deletes()) {
        byLocation.put(deletes.location(), deletes);
      }
    }
    List<ContentFile<?>> files = new ArrayList<>(byLocation.values());
    files.sort(
        Comparator.<ContentFile<?>>comparingLong(file -> -file.dataSequenceNumber())
            .thenComparingInt(file -> ORDER_IN_COMMIT.indexOf(file.content())));
    return files;
  }

  private void deletePosition(StructLike delete) {
    positions(delete.get(0, CharSequence.class).toString()).set(number(delete, 1));
  }

  private void readData(ContentFile<?> file, Schema columns, Consumer<StructLike> action) {
    BitSet deleted = positions(file.location());
    int[] next = {0};
    read(
        file,
        columns,
        row -> {
          int position = next[0]++;
          if (!deleted.get(position) && !deletedIds.get(number(row, 0))) {
            action.accept(row);
          }
        });
  }

  private BitSet positions(String location) {
    return deletedPositions.computeIfAbsent(location, key -> new BitSet());
  }

  private void read(ContentFile<?> file, Schema columns, Consumer<StructLike> action) {
    ParquetFiles.forEach(
        ParquetFiles.rows(table.io(), file, columns, Expressions.alwaysTrue()), action);
  }

  private static int number(StructLike row, int column) {
    return Math.toIntExact(row.get(column, Long.class));
  }
}
