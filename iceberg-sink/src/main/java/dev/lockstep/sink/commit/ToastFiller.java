package dev.lockstep.sink.commit;

import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.value.Cells;
import dev.lockstep.sink.apply.Allowance;
import dev.lockstep.sink.apply.Changes;
import dev.lockstep.sink.apply.TableForm;
import dev.lockstep.sink.apply.UnchangedValues;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.changelog.WrittenChanges;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.RollingWriter;
import dev.lockstep.sink.part.Limits;
import dev.lockstep.sink.targets.TargetFiles;
import dev.lockstep.sink.targets.Targets;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Completes a batch's updates that lack unchanged TOAST values, before the batch is committed, so
 * that a live view can merge the changelog as it is.
 *
 * <p>It gives up where earlier rows cannot be found by today's key and columns, as while a table
 * awaits a copy, and where the search would keep the other tables' commits waiting. The updates are
 * then committed as they are, and apply completes them.
 */
final class ToastFiller {
  private static final Logger LOG = LoggerFactory.getLogger(ToastFiller.class);

  private final Lake lake;

  ToastFiller(Lake lake) {
    this.lake = lake;
  }

  /** A few seconds of work, for all its tables together. */
  static Allowance allowanceOfABatch() {
    return new Allowance(8_000_000, 1 << 30, 128 << 20);
  }

  /** Returns the table's files of the batch, with the incomplete ones replaced if they can be. */
  List<WrittenChanges.File> fill(
      Batch previous, MirroredTable table, List<WrittenChanges.File> files, Allowance allowance) {
    if (files.stream().noneMatch(WrittenChanges.File::incomplete) || !table.isComplete()) {
      return files;
    }
    AppliedTable applied = lake.latestRound().byId().get(table.id());
    Table changelog;
    List<WrittenChanges.File> filled;
    try {
      changelog = new Changelogs(lake).findOrCreate(table.id());
      filled =
          new Targets(lake)
              .find(table.id(), applied == null ? null : applied.name())
              .filter(target -> canSearch(previous, table, Targets.position(target)))
              .map(
                  target -> fill(previous.number() + 1, table, target, changelog, files, allowance))
              .orElse(files);
    } catch (RuntimeException | OutOfMemoryError e) {
      // Whatever is wrong with one target must not stop the slot. Apply will report it.
      Threads.throwIfInterrupted();
      LOG.debug("left the unchanged values of {} to apply", table.name(), e);
      return files;
    }
    Failpoint.TOAST_FILLED.reach();
    files.stream()
        .filter(file -> !filled.contains(file))
        .forEach(
            file -> changelog.io().deleteFile(FileStatistics.fromJson(file.file()).location()));
    return filled;
  }

  private static boolean canSearch(Batch previous, MirroredTable table, Targets.Position from) {
    Shape shape = table.shape();
    return !from.equals(Targets.Position.START)
        && previous.totals(table.id()).lost() <= from.mark().batch()
        && table.resets().stream()
            .noneMatch(reset -> reset.copy() != null && reset.sequence() > from.sequence())
        && shape.columns().stream()
            .noneMatch(column -> column.since() > from.version() && isRetyped(shape, column))
        && IntStream.rangeClosed(from.version(), shape.current())
                .mapToObj(version -> shape.version(version).key())
                .distinct()
                .count()
            == 1;
  }

  private static boolean isRetyped(Shape shape, Column column) {
    return shape.columnsAt(column.since() - 1).stream()
        .anyMatch(earlier -> earlier.number() == column.number());
  }

  private static List<WrittenChanges.File> fill(
      long batch,
      MirroredTable table,
      Table target,
      Table changelog,
      List<WrittenChanges.File> files,
      Allowance allowance) {
    Targets.Position from = Targets.position(target);
    TableForm form = TableForm.of(table, from.version());
    List<DataFile> since =
        new ArrayList<>(Changelogs.files(changelog, from.mark().batch(), Long.MAX_VALUE));

    int first = since.size();
    files.forEach(file -> since.add(FileStatistics.fromJson(file.file())));
    try (UnchangedValues values =
        UnchangedValues.find(
            form,
            new Changes(changelog.io(), since, Changes.Filter.after(from.sequence())),
            target.io(),
            () -> new TargetFiles(target).refs(form.skippingFields()),
            (file, position) -> file >= first,
            allowance,
            Limits.USUAL.bufferBytes())) {
      List<WrittenChanges.File> filled = new ArrayList<>();
      for (int i = 0; i < files.size(); i++) {
        WrittenChanges.File file = files.get(i);
        filled.addAll(
            file.incomplete()
                ? rewrite(batch, table, changelog, file, first + i, values)
                : List.of(file));
      }
      return filled;
    }
  }

  /**
   * @param index the file's place in the history that was searched
   */
  private static List<WrittenChanges.File> rewrite(
      long batch,
      MirroredTable table,
      Table changelog,
      WrittenChanges.File file,
      int index,
      UnchangedValues values) {
    List<Column> columns = table.shape().columnsAt(file.version());
    List<Integer> key = table.shape().version(file.version()).key();
    int unchanged = ChangelogSchema.UNCHANGED.fieldId() - 1;
    int[] position = {0};
    try (RollingWriter writer = Changelogs.newFiles(changelog, batch, columns, key)) {
      ParquetFiles.read(
          changelog.io(),
          FileStatistics.fromJson(file.file()),
          ChangelogSchema.of(columns),
          row -> {
            if (row.get(unchanged, String.class) == null) {
              writer.write(row);
            } else {
              row.set(unchanged, null);
              values.fill(
                  index,
                  position[0],
                  columns,
                  new Cells(columns.size()),
                  found -> {
                    overlay(found, columns, row);
                    writer.write(row);
                  });
            }
            position[0]++;
          });
      return writer.finish().stream()
          .map(FileStatistics::toJson)
          .map(json -> new WrittenChanges.File(table.id(), file.version(), false, json))
          .toList();
    }
  }

  private static void overlay(Cells found, List<Column> columns, StructLike row) {
    int position = ChangelogSchema.OWN.size();
    for (int i = 0; i < columns.size(); i++) {
      boolean hasExact = columns.get(i).type().canBeInexact();
      if (found.value(i) != null) {
        row.set(position, found.value(i));
      }
      if (found.exact(i) != null) {
        row.set(position + 1, found.exact(i));
      }
      position += hasExact ? 2 : 1;
    }
  }
}
