package dev.lockstep.sink.apply;

import dev.lockstep.core.state.Column;
import dev.lockstep.core.value.Cells;
import dev.lockstep.sink.part.FileRef;
import dev.lockstep.sink.part.Part;
import dev.lockstep.sink.part.Positions;
import dev.lockstep.sink.part.Stores;
import dev.lockstep.sink.targets.TargetFile;
import dev.lockstep.sink.targets.TargetOutput;
import dev.lockstep.sink.targets.TargetWriter;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Writes the inserts of some changelog files as files of the target.
 *
 * @param cancelled the inserts that a delete undoes
 * @param history given if the inserts may lack unchanged values
 */
record WriteInserts(
    TableForm form,
    Changes.Ref changes,
    Positions cancelled,
    @Nullable History history,
    TargetOutput output)
    implements Part<TargetOutput.Written> {

  /**
   * All changes of the merge, with the part's own files in the same order, and the target before
   * it.
   */
  record History(Changes.Ref changes, List<TargetFile.Ref> target) {}

  @Override
  public TargetOutput.Written run(Stores stores) {
    return output.write(
        stores.target(),
        form.newRows(),
        writer -> {
          if (history == null) {
            read(stores.changelog(), (file, row) -> writer.write(row));
          } else {
            writeCompleted(stores, history, writer);
          }
        });
  }

  @Override
  public Class<TargetOutput.Written> resultType() {
    return TargetOutput.Written.class;
  }

  @Override
  public boolean unbounded() {
    return history != null;
  }

  private void writeCompleted(Stores stores, History searched, TargetWriter writer) {
    List<String> all = searched.changes().files().stream().map(FileRef::location).toList();
    int[] inHistory =
        changes.files().stream().map(FileRef::location).mapToInt(all::indexOf).toArray();
    List<Column> columns = form.columns();
    try (UnchangedValues values =
        UnchangedValues.find(
            form,
            searched.changes().open(stores.changelog()),
            stores.target(),
            searched::target,
            (file, position) -> {
              int own = Arrays.binarySearch(inHistory, file);
              return own >= 0 && !cancelled.in(own).contains(position);
            },
            Allowance.unlimited(),
            output.sortBytes())) {
      read(
          stores.changelog(),
          (file, row) -> {
            if (row.unchanged() == null) {
              writer.write(row);
            } else {
              Cells cells = new Cells(columns.size()).copyOf(row);
              values.fill(inHistory[file], row.position(), columns, cells, writer::write);
            }
          });
    }
  }

  private void read(FileIO io, Changes.Visitor visitor) {
    RoaringBitmap[] skipped =
        IntStream.range(0, changes.files().size())
            .mapToObj(cancelled::in)
            .toArray(RoaringBitmap[]::new);
    changes
        .open(io)
        .read(
            form.columns(),
            (file, row) -> {
              if (row.isInsert() && !skipped[file].contains(row.position())) {
                visitor.visit(file, row);
              }
            });
  }
}
