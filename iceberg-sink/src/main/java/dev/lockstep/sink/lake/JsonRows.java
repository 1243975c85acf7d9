package dev.lockstep.sink.lake;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.core.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;

/** Edits the JSON in one column of a table of the mirror's own. */
public final class JsonRows {
  private JsonRows() {}

  /**
   * Stages a replacement for each file in which something changes, and returns the new files.
   *
   * @param change edits the JSON of a row, and returns whether it did
   */
  public static List<DataFile> rewrite(
      TableEdit edit, int column, BiPredicate<StructLike, JsonNode> change) {
    Table table = edit.table();
    OverwriteFiles overwrite = table.newOverwrite();
    List<DataFile> replacements = new ArrayList<>();
    for (FileScanTask task : ParquetFiles.plan(table, Expressions.alwaysTrue())) {
      List<StructLike> rows = new ArrayList<>();
      ParquetFiles.read(table.io(), task.file(), table.schema(), rows::add);
      boolean changed = false;
      for (StructLike row : rows) {
        JsonNode json = Json.read(row.get(column, String.class), JsonNode.class);
        if (change.test(row, json)) {
          row.set(column, Json.write(json));
          changed = true;
        }
      }
      if (changed) {
        DataFile replacement = edit.write(rows);
        overwrite.deleteFile(task.file()).addFile(replacement);
        replacements.add(replacement);
      }
    }
    if (!replacements.isEmpty()) {
      overwrite.commit();
    }
    return replacements;
  }
}
