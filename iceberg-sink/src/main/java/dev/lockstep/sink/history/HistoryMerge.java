package dev.lockstep.sink.history;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.lockstep.core.state.Column;
import dev.lockstep.core.value.Cells;
import dev.lockstep.core.value.Values;
import dev.lockstep.sink.apply.Replay;
import dev.lockstep.sink.apply.TableForm;
import dev.lockstep.sink.changelog.Changelogs;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.part.Limits;
import dev.lockstep.sink.row.ChangeCursor;
import dev.lockstep.sink.row.RowKey;
import dev.lockstep.sink.row.TargetCursor;
import dev.lockstep.sink.spill.Sorter;
import dev.lockstep.sink.targets.TargetFile;
import dev.lockstep.sink.targets.TargetFiles;
import dev.lockstep.sink.targets.TargetOutput;
import dev.lockstep.sink.targets.TargetWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Merges the changes of one table version into a history's files. The changes, and the current rows
 * that they may concern, are sorted by key on the local disk, so there may be any number.
 */
final class HistoryMerge implements AutoCloseable {
  private final TableForm table;
  private final Replay history;
  private final RowBytes rows;
  private final RowKey key;
  private final int[] keyPlaces;
  private final Sorter<Event> events =
      new Sorter<>(Event.ORDER, Event.FORMAT, Limits.USUAL.bufferBytes());
  private final RoaringBitmap changedKeys = new RoaringBitmap();
  private final List<Timeline.Truncate> truncates = new ArrayList<>();
  private boolean hasFinalRows;

  HistoryMerge(TableForm table, Replay history) {
    this.table = table;
    this.history = history;
    this.rows = new RowBytes(table.columns());
    this.key = table.newKey();
    this.keyPlaces = table.identity().stream().mapToInt(table.columns()::indexOf).toArray();
  }

  /** Returns whether those changes tell all that happened to the rows. */
  boolean addChanges(Table changelog, long afterBatch, long upToBatch) {
    boolean[] complete = {true};
    ChangeCursor cursor = ChangeCursor.withCommitTimes(table.columns());
    for (DataFile file : Changelogs.files(changelog, afterBatch, upToBatch)) {
      cursor.read(
          changelog.io(),
          file,
          row -> {
            if (row.batch() > afterBatch
                && row.batch() <= upToBatch
                && row.version() == table.version()) {
              complete[0] &= addChange(row);
            }
          });
    }
    return complete[0];
  }

  private boolean addChange(ChangeCursor row) {
    if (row.isTruncate()) {
      truncates.add(new Timeline.Truncate(row.sequence(), row.commitTime(), row.leaf()));
      return true;
    } else if (!row.isInsert() && !row.isDelete()) {
      return false;
    }
    byte[] values = row.isInsert() ? rows.of(row) : RowBytes.NO_ROW;
    events.add(
        new Event(
            keyOf(row),
            row.sequence(),
            row.commitTime(),
            row.leaf(),
            values,
            requireNonNullElse(row.unchanged(), ""),
            0,
            0));
    changedKeys.add((int) key.hash());
    return row.unchanged() == null;
  }

  /** Has the current rows end as the target has them. */
  void addFinalRows(TargetFiles target, long time) {
    hasFinalRows = true;
    TargetCursor cursor = table.newCursor(table.columns());
    for (TargetFile file : target.all()) {
      file.read(
          cursor,
          row ->
              events.add(
                  new Event(keyOf(row), Event.FINAL, time, row.leaf(), rows.of(row), "", 0, 0)));
    }
  }

  void run(long endTime) {
    boolean concernsAll = hasFinalRows || !truncates.isEmpty();
    if (!concernsAll && changedKeys.isEmpty()) {
      return;
    }
    List<TargetFile> files =
        history.files().all().stream()
            .filter(
                file ->
                    HistoryShape.mayHoldCurrentRows(file.data())
                        && (concernsAll || holdsAChangedKey(file)))
            .toList();
    TableForm form = history.form(table.version());
    for (int i = 0; i < files.size(); i++) {
      addStoredRows(form, files.get(i), i, concernsAll);
    }
    truncates.sort(Comparator.comparingLong(Timeline.Truncate::sequence));
    TargetOutput output = history.output(table.version());
    // Ended rows never change again, so in files of their own they need never be read again.
    try (TargetWriter current = output.open(history.parts().io(), form.newRows());
        TargetWriter ended = output.open(history.parts().io(), form.newRows())) {
      Timeline timeline =
          new Timeline(rows, truncates, endTime, hasFinalRows, new Output(files, current, ended));
      ParquetFiles.forEach(events.sorted(), timeline::add);
      timeline.endKey();
      history.files().add(output.files(output.finish(current)));
      history.files().add(output.files(output.finish(ended)));
    }
  }

  private boolean holdsAChangedKey(TargetFile file) {
    List<Column> columns = new ArrayList<>(table.identity());
    columns.add(HistoryShape.validTo());
    boolean[] found = {false};
    file.read(
        history.form(table.version()).newCursor(columns),
        row ->
            found[0] |=
                row.value(keyPlaces.length) == null
                    && changedKeys.contains((int) key.of(row).hash()));
    return found[0];
  }

  private void addStoredRows(TableForm form, TargetFile file, int index, boolean all) {
    file.read(
        form.newCursor(form.columns()),
        row -> {
          if (row.value(rows.width() + 1) == null) {
            byte[] identity = keyOf(row);
            if (all || changedKeys.contains((int) key.hash())) {
              long since = (Long) requireNonNull(row.value(rows.width()));
              events.add(
                  new Event(
                      identity,
                      Event.STORED,
                      since,
                      row.leaf(),
                      rows.of(row),
                      "",
                      index,
                      row.position()));
            }
          }
        });
  }

  /** Also leaves it in {@link #key}. */
  private byte[] keyOf(Values row) {
    Cells identity = new Cells(keyPlaces.length);
    for (int i = 0; i < keyPlaces.length; i++) {
      identity.set(i, row.value(keyPlaces[i]), row.exact(keyPlaces[i]));
    }
    identity.setLeaf(row.leaf());
    return Arrays.copyOf(key.of(identity).bytes(), key.length());
  }

  @Override
  public void close() {
    events.close();
  }

  private final class Output implements Timeline.Versions {
    private final List<TargetFile> files;
    private final TargetWriter current;
    private final TargetWriter ended;

    Output(List<TargetFile> files, TargetWriter current, TargetWriter ended) {
      this.files = files;
      this.current = current;
      this.ended = ended;
    }

    @Override
    public void supersede(Event stored) {
      files.get(stored.file()).delete(stored.position());
    }

    @Override
    public void write(byte[] values, long leaf, long from, @Nullable Long to) {
      Cells row = rows.read(values);
      row.set(rows.width(), from, null);
      row.set(rows.width() + 1, to, null);
      row.setLeaf(leaf);
      (to == null ? current : ended).write(row);
    }
  }
}
