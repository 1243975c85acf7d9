package dev.lockstep.sink.upkeep;

import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.parquet.Row;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.types.Types;

/**
 * The one row that stands in for all that was trimmed from a changelog. It has the sequence number
 * of the last trimmed change, so exactly those consumers of the feed meet it that missed a change,
 * and it tells them to load afresh.
 *
 * <p>Its batch is stored negated. Applies and live views count the rows of a range of batches to
 * prove that none is missing, and must not count this one. It has no position in the WAL, where a
 * search for copies would take it for one.
 */
final class TrimMarker {
  private static final long NO_TRANSACTION = 0;
  private static final int FIRST_VERSION = 1;

  private TrimMarker() {}

  /** The file of the marker, unless there is none or another tool has merged it with changes. */
  static List<DataFile> in(Table changelog) {
    return Changelogs.files(changelog, Long.MIN_VALUE, -1).stream()
        .filter(file -> FileStatistics.highest(file, ChangelogSchema.BATCH) < 0)
        .toList();
  }

  /** Writes the marker that replaces these files, which include the previous marker's. */
  static DataFile write(OutputFile file, long lastBatch, List<DataFile> replaced) {
    DataWriter<StructLike> writer = Changelogs.open(file, List.of(), List.of());
    Row row = new Row(ChangelogSchema.OWN.size());
    set(row, ChangelogSchema.BATCH, -lastBatch);
    set(row, ChangelogSchema.OPERATION, ChangelogSchema.COPY);
    set(row, ChangelogSchema.UPDATE, false);
    set(row, ChangelogSchema.WHOLE, false);
    set(row, ChangelogSchema.COMMIT_LSN, NO_TRANSACTION);
    set(row, ChangelogSchema.XID, NO_TRANSACTION);
    set(row, ChangelogSchema.VERSION, FIRST_VERSION);
    set(row, ChangelogSchema.SEQUENCE, highest(replaced, ChangelogSchema.SEQUENCE));
    set(row, ChangelogSchema.COMMIT_TIME, highest(replaced, ChangelogSchema.COMMIT_TIME));
    writer.write(row);
    return ParquetFiles.finish(writer);
  }

  private static long highest(List<DataFile> files, Types.NestedField field) {
    return files.stream()
        .mapToLong(file -> FileStatistics.highest(file, field))
        .max()
        .orElseThrow();
  }

  private static void set(Row row, Types.NestedField field, Object value) {
    row.set(ChangelogSchema.OWN.indexOf(field), value);
  }
}
