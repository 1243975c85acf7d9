package dev.lockstep.sink.apply;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.Reset;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.part.FileRef;
import dev.lockstep.sink.row.ChangeCursor;
import dev.lockstep.sink.row.RowKey;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types;

/** Some of the rows of some changelog files. */
public record Changes(FileIO io, List<DataFile> files, Filter filter) {

  /**
   * Which rows count.
   *
   * @param version 0 for rows of any version
   * @param resets those that a row must outlast
   */
  public record Filter(
      long afterBatch,
      long upToBatch,
      long afterSequence,
      long upToSequence,
      int version,
      List<Reset> resets) {
    public static Filter after(long sequence) {
      return new Filter(0, Long.MAX_VALUE, sequence, Long.MAX_VALUE, 0, List.of());
    }

    public static Filter ofBatches(long after, long upTo, List<Reset> resets) {
      return new Filter(after, upTo, Long.MIN_VALUE, Long.MAX_VALUE, 0, resets);
    }

    private boolean admits(ChangeCursor row) {
      return row.batch() > afterBatch
          && row.batch() <= upToBatch
          && row.sequence() > afterSequence
          && row.sequence() <= upToSequence
          && (version == 0 || row.version() == version);
    }
  }

  /** Changes as they travel in a part. */
  record Ref(List<FileRef> files, Filter filter) {
    Changes open(FileIO io) {
      return new Changes(io, files.stream().map(FileRef::open).toList(), filter);
    }
  }

  /** Takes a row, with the index of its file. */
  public interface Visitor {
    void visit(int file, ChangeCursor row);
  }

  public void read(List<Column> columns, Visitor visitor) {
    read(columns, file -> true, visitor);
  }

  public void read(List<Column> columns, Predicate<DataFile> worthReading, Visitor visitor) {
    ChangeCursor cursor = new ChangeCursor(columns);
    Resets resets = new Resets(filter.resets());
    for (int i = 0; i < files.size(); i++) {
      int index = i;
      if (worthReading.test(files.get(i))) {
        cursor.read(
            io,
            files.get(i),
            row -> {
              if (filter.admits(row) && resets.keeps(row)) {
                visitor.visit(index, row);
              }
            });
      }
    }
  }

  /** Visits the keys of the inserts. */
  void readInsertKeys(TableForm form, Predicate<DataFile> worthReading, KeyVisitor visitor) {
    RowKey key = form.newKey();
    read(
        form.identity(),
        worthReading,
        (file, row) -> {
          if (row.isInsert()) {
            visitor.visit(key.of(row), row.sequence(), file, row.position());
          }
        });
  }

  /** Those of one table version. */
  Changes ofVersion(int version) {
    return new Changes(
        io,
        files.stream()
            .filter(
                file ->
                    FileStatistics.lowest(file, ChangelogSchema.VERSION) <= version
                        && version <= FileStatistics.highest(file, ChangelogSchema.VERSION))
            .toList(),
        new Filter(
            filter.afterBatch(),
            filter.upToBatch(),
            filter.afterSequence(),
            filter.upToSequence(),
            version,
            filter.resets()));
  }

  /** Those in the files that may have rows with this operation. */
  Changes thatMayHold(String operation) {
    return in(files.stream().filter(file -> mayHold(file, operation)).toList());
  }

  Changes in(List<DataFile> some) {
    return new Changes(io, some, filter);
  }

  /** Keeps the statistics by which a search for unchanged values skips files. */
  Ref ref(TableForm form) {
    List<Integer> fields =
        Stream.concat(
                Stream.of(
                        ChangelogSchema.SEQUENCE,
                        ChangelogSchema.OPERATION,
                        ChangelogSchema.UNCHANGED)
                    .map(Types.NestedField::fieldId),
                form.identity().stream().limit(1).map(Column::changelogId))
            .toList();
    return new Ref(files.stream().map(file -> FileRef.toRead(file, fields)).toList(), filter);
  }

  /** False if the file's statistics show that it has no row with this operation. */
  static boolean mayHold(DataFile file, String operation) {
    int id = ChangelogSchema.OPERATION.fieldId();
    ByteBuffer lower = file.lowerBounds() == null ? null : file.lowerBounds().get(id);
    ByteBuffer upper = file.upperBounds() == null ? null : file.upperBounds().get(id);
    ByteBuffer wanted = ByteBuffer.wrap(operation.getBytes(UTF_8));
    return lower == null
        || upper == null
        || (lower.compareTo(wanted) <= 0 && wanted.compareTo(upper) <= 0);
  }

  /** False if the file's statistics show that no row of it lacks a value. */
  static boolean mayBeIncomplete(DataFile file) {
    Long nulls =
        file.nullValueCounts() == null
            ? null
            : file.nullValueCounts().get(ChangelogSchema.UNCHANGED.fieldId());
    return nulls == null || nulls < file.recordCount();
  }
}
