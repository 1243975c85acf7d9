package dev.lockstep.sink.apply;

import dev.lockstep.core.runtime.RowLimit;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.value.Cells;
import dev.lockstep.core.value.Values;
import dev.lockstep.sink.lake.ColumnPages;
import dev.lockstep.sink.lake.LargeRows;
import dev.lockstep.sink.lake.RowGroup;
import dev.lockstep.sink.part.Cost;
import dev.lockstep.sink.row.ChangeCursor;
import dev.lockstep.sink.row.ValueCodec;
import dev.lockstep.sink.spill.Sorter;
import dev.lockstep.sink.spill.SpillFile;
import dev.lockstep.sink.targets.TargetFile;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Finds the TOAST values that updates left unchanged, and that the source therefore did not send.
 *
 * <p>They cannot be fetched from the source, which has moved on. {@link UpdateChains} tells the row
 * that has each. The requests are sorted by that row, so each column is read once, and the values
 * wait in a temporary file. The answers are sorted by the insert that asked.
 */
public final class UnchangedValues implements AutoCloseable {
  /** Chooses among the incomplete inserts, by the index of the file and the position in it. */
  public interface Wanted {
    boolean test(int file, int position);
  }

  private final TableForm form;
  private final Changes history;
  private final FileIO targetStore;
  private final Allowance allowance;
  private final SpillFile values = new SpillFile();

  /** The place of an insert, a column, and the offset of its value. */
  private final Sorter<SortEntry> answers;

  private Iterator<SortEntry> entries = Collections.emptyIterator();
  private @Nullable SortEntry next;

  private UnchangedValues(
      TableForm form, Changes history, FileIO targetStore, Allowance allowance, long bufferBytes) {
    this.targetStore = targetStore;
    this.form = form;
    this.history = history;
    this.allowance = allowance;
    this.answers = SortEntry.newSorter(bufferBytes);
  }

  /**
   * @param form whose key all the changes and the target have
   * @param history every change since the state of {@code target}
   * @throws DivergedException if an update has no earlier row
   * @throws Allowance.ExceededException if the search would cost too much
   */
  public static UnchangedValues find(
      TableForm form,
      Changes history,
      FileIO targetStore,
      Supplier<List<TargetFile.Ref>> target,
      Wanted wanted,
      Allowance allowance,
      long bufferBytes) {
    UnchangedValues found = new UnchangedValues(form, history, targetStore, allowance, bufferBytes);
    try (UpdateChains chains = new UpdateChains(form, history, allowance, bufferBytes);
        Sorter<SortEntry> requests = SortEntry.newSorter(bufferBytes)) {
      chains.link(targetStore, target);
      found.fetch(chains, wanted, requests);
      found.start(found.answers);
      return found;
    } catch (RuntimeException | OutOfMemoryError e) {
      found.close();
      throw e;
    }
  }

  /**
   * Sets what an insert lacks in a row that has these columns, and uses that row. It must be called
   * for each wanted insert, in the order of files and positions.
   */
  public void fill(int file, int position, List<Column> columns, Cells row, Consumer<Cells> use) {
    List<SortEntry> own = take(UpdateChains.place(file, position));
    if (own.isEmpty()) {
      throw new IllegalStateException("no values were found for an incomplete insert");
    }
    RowLimit.handle(
        own.stream().mapToLong(answer -> values.length(answer.third())).sum(),
        () -> {
          for (SortEntry answer : own) {
            Column column = column(answer.second());
            ValueCodec.read(
                column.type(),
                ByteBuffer.wrap(values.read(answer.third())),
                row,
                columns.indexOf(column));
          }
          use.accept(row);
        });
  }

  @Override
  public void close() {
    try (values) {
      answers.close();
    }
  }

  /** The reading of one column of one file, and about how many bytes that takes. */
  private record Read(long bytes, Runnable run) {}

  /**
   * @param requests will hold a source, which is a file and a column packed as a place is, then the
   *     position of the value in that file, and the place of the insert that lacks it
   */
  private void fetch(UpdateChains chains, Wanted wanted, Sorter<SortEntry> requests) {
    Map<Long, RoaringBitmap> bySource = new TreeMap<>();
    for (int file = 0; file < history.files().size(); file++) {
      for (int position : chains.incomplete().in(file)) {
        if (!wanted.test(file, position)) {
          continue;
        }
        long insert = UpdateChains.place(file, position);
        for (int column : chains.lacking(insert)) {
          long origin = chains.origin(insert, column);
          long source = UpdateChains.place(UpdateChains.file(origin), column);
          requests.add(new SortEntry(source, UpdateChains.position(origin), insert));
          bySource
              .computeIfAbsent(source, any -> new RoaringBitmap())
              .add(UpdateChains.position(origin));
        }
      }
    }
    allowance.readKeys(bySource.size() * Cost.FILE);
    List<Read> reads = new ArrayList<>();
    bySource.forEach(
        (source, positions) ->
            reads.add(plan(source, chains.data(UpdateChains.file(source)), positions)));
    allowance.readBytes(reads.stream().mapToLong(Read::bytes).sum());
    start(requests);
    reads.forEach(read -> read.run().run());
  }

  private Read plan(long source, DataFile file, RoaringBitmap positions) {

    Column column = column(UpdateChains.position(source));
    boolean inChangelog = UpdateChains.file(source) < history.files().size();
    FileIO io = inChangelog ? history.io() : targetStore;
    // Pages of two columns do not line up, and a large row needs the reader that reserves memory.
    if (!column.type().canBeInexact() && !LargeRows.isIn(file)) {
      int id = inChangelog ? column.changelogId() : column.targetId();
      Types.NestedField field =
          Types.NestedField.optional(id, column.name(), column.type().icebergType(id + 2));
      ColumnPages pages = ColumnPages.holding(io, file, field, positions).orElse(null);
      if (pages != null) {
        return new Read(pages.bytes(), () -> read(source, pages));
      }
    }
    List<RowGroup> groups = RowGroup.holding(io, file, positions);
    return new Read(
        groups.stream().mapToLong(RowGroup::bytes).sum(),
        () -> {
          for (RowGroup group : groups) {
            if (inChangelog) {
              new ChangeCursor(List.of(column))
                  .readGroup(io, file, group, row -> answer(source, row.position(), row));
            } else {
              form.newCursor(List.of(column))
                  .readGroup(io, file, group, row -> answer(source, row.position(), row));
            }
          }
        });
  }

  private void read(long source, ColumnPages pages) {
    Cells cells = new Cells(1);
    pages.read(
        (position, row) -> {
          cells.set(0, row.get(0, Object.class), null);
          answer(source, position, cells);
        });
  }

  /** Stores a value that is asked for once, however many inserts ask. */
  private void answer(long source, int position, Values row) {
    int column = UpdateChains.position(source);
    long offset = -1;
    int length = 0;
    for (; next != null && next.first() == source && next.second() == position; advance()) {
      SortEntry request = next;
      if (offset < 0) {
        ValueCodec codec = new ValueCodec();
        codec.write(column(column).type(), row, 0);
        length = codec.length();
        offset = values.append(codec.bytes(), length);
      }
      allowance.fillBytes(length);
      answers.add(new SortEntry(request.third(), column, offset));
    }
  }

  private List<SortEntry> take(long place) {
    List<SortEntry> taken = new ArrayList<>();
    for (; next != null && next.first() == place; advance()) {
      taken.add(next);
    }
    return taken;
  }

  private void start(Sorter<SortEntry> sorter) {
    entries = sorter.sorted().iterator();
    advance();
  }

  private void advance() {
    next = entries.hasNext() ? entries.next() : null;
  }

  private Column column(long index) {
    return form.shape().columns().get((int) index);
  }
}
