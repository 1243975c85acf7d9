package dev.lockstep.sink.apply;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.state.Column;
import dev.lockstep.core.value.Cells;
import dev.lockstep.core.value.Values;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.part.Cost;
import dev.lockstep.sink.part.Positions;
import dev.lockstep.sink.row.KeySearch;
import dev.lockstep.sink.row.RowKey;
import dev.lockstep.sink.row.TargetCursor;
import dev.lockstep.sink.spill.Sorter;
import dev.lockstep.sink.spill.SpillArray;
import dev.lockstep.sink.targets.DivergedException;
import dev.lockstep.sink.targets.TargetFile;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Links each incomplete insert, one that lacks unchanged values, to the row that its update
 * replaced: the latest earlier insert with the update's old key, or else the target's row. That row
 * may be incomplete too, so the links form chains.
 *
 * <p>A row is named by its <i>place</i>: the index of its file and its position there, as one
 * number. The target's files are counted on from the changelog's.
 */
final class UpdateChains implements AutoCloseable {
  /** An incomplete update goes through several sorts, which costs far more than reading a key. */
  private static final int COST_OF_AN_INCOMPLETE_ROW = 20;

  private static final int MOST_FILTER_BITS = 1 << 26;
  private static final long ROW = 0;
  private static final long UPDATE = 1;

  private final TableForm form;
  private final Changes history;
  private final Allowance allowance;
  private final long bufferBytes;
  private final Positions incomplete = new Positions();

  /** Each set of columns that some insert lacks, as indexes among all that the table ever had. */
  private final List<List<Integer>> columnSets = new ArrayList<>();

  private final Map<String, Integer> columnSetsByText = new HashMap<>();

  /** Two numbers for each incomplete insert: its set of columns, and the place that it links to. */
  private final SpillArray links;

  /** A bit for the hash of each old key, so that most other rows need not be sorted. */
  private final BitSet oldKeys = new BitSet();

  private final int filterBits;
  private List<TargetFile.Ref> target = List.of();
  private long unlinked;

  UpdateChains(TableForm form, Changes history, Allowance allowance, long bufferBytes) {
    this.form = form;
    this.history = history;
    this.allowance = allowance;
    this.bufferBytes = bufferBytes;
    long rows =
        history.files().stream()
            .filter(Changes::mayBeIncomplete)
            .mapToLong(DataFile::recordCount)
            .sum();
    allowance.readKeys(rows * COST_OF_AN_INCOMPLETE_ROW);
    this.filterBits = (int) Math.min(MOST_FILTER_BITS, 1 + 256 * rows);
    this.links = new SpillArray(bufferBytes);
  }

  static long place(int file, int position) {
    return ((long) file << Integer.SIZE) | position;
  }

  static int file(long place) {
    return (int) (place >>> Integer.SIZE);
  }

  static int position(long place) {
    return (int) place;
  }

  /**
   * Makes the links.
   *
   * @param targetFiles asked for only if the changes lack a replaced row
   * @throws DivergedException if an update has no earlier row
   */
  void link(FileIO targetStore, Supplier<List<TargetFile.Ref>> targetFiles) {
    try (Sorter<SortEntry> leftToTarget = SortEntry.newSorter(bufferBytes)) {
      linkToInserts(leftToTarget);
      if (unlinked > 0) {
        target = targetFiles.get();
        linkToTarget(targetStore, leftToTarget);
      }
    }
    if (unlinked > 0) {
      throw new DivergedException("the source updated a row that the lake does not have");
    }
  }

  Positions incomplete() {
    return incomplete;
  }

  /** The data file at an index. */
  DataFile data(int file) {
    int changes = history.files().size();
    return file < changes ? history.files().get(file) : target.get(file - changes).data().open();
  }

  /** The columns that the row at a place lacks. */
  List<Integer> lacking(long place) {
    return incomplete.in(file(place)).contains(position(place))
        ? columnSets.get((int) links.get(2 * place))
        : List.of();
  }

  /** The place of the row that has the value which an insert lacks. */
  long origin(long insert, int column) {
    long place = shorten(insert);
    while (lacking(place).contains(column)) {
      place = links.get(2 * place + 1);
    }
    return place;
  }

  @Override
  public void close() {
    links.close();
  }

  /**
   * Links an insert past the rows that have nothing for it, so no chain is walked over and over.
   */
  private long shorten(long insert) {
    List<Integer> wanted = lacking(insert);
    long place = links.get(2 * insert + 1);
    while (lacking(place).containsAll(wanted)) {
      place = links.get(2 * place + 1);
    }
    links.set(2 * insert + 1, place);
    return place;
  }

  private void linkToInserts(Sorter<SortEntry> leftToTarget) {
    try (Sorter<SortEntry> byKey = SortEntry.newSorter(bufferBytes)) {
      RowKey key = form.newKey();
      CandidateFiles candidates =
          new CandidateFiles(form, history.files(), KeyRange::mayBeInChangelog);
      readOldKeys(
          (delete, insert) -> {
            oldKeys.set(filterBit(key.of(delete.identity())));
            byKey.add(new SortEntry(key.freeze(), delete.sequence(), UPDATE, insert));
            candidates.add(delete.identity());
          });
      Set<DataFile> files =
          candidates.indexes().stream()
              .map(history.files()::get)
              .filter(file -> Changes.mayHold(file, ChangelogSchema.INSERT))
              .collect(toSet());
      allowance.readKeys(files.stream().mapToLong(form::costOfIdentity).sum());
      history.readInsertKeys(
          form,
          files::contains,
          (inserted, sequence, file, position) ->
              addRow(byKey, inserted, sequence, file, position));
      linkInOrder(byKey, leftToTarget::add);
    }
  }

  private void linkToTarget(FileIO io, Sorter<SortEntry> byKey) {
    List<DataFile> files = target.stream().map(file -> file.data().open()).toList();
    CandidateFiles candidates = new CandidateFiles(form, files, KeyRange::mayBeIn);
    KeySearch search = new KeySearch(form.shape(), form.version());
    readOldKeys(
        (delete, insert) -> {
          if (links.get(2 * insert + 1) < 0) {
            candidates.add(delete.identity());
            search.add(delete.identity());
          }
        });
    RowKey key = form.newKey();
    List<Integer> unindexed = new ArrayList<>();
    for (int index : candidates.indexes()) {
      int file = history.files().size() + index;
      RoaringBitmap positions = search.candidates(io, files.get(index)).orElse(null);
      if (positions == null) {
        unindexed.add(index);
      } else {
        allowance.readKeys(Cost.FILE + positions.getLongCardinality() * KeySearch.ROWS_PER_CHECK);
        target
            .get(index)
            .keys(io, search, positions)
            .forEach((position, row) -> addRow(byKey, key.of(row), 0, file, position));
      }
    }
    allowance.readKeys(unindexed.stream().map(files::get).mapToLong(form::costOfIdentity).sum());
    TargetCursor cursor = form.newCursor(form.identity());
    for (int index : unindexed) {
      int file = history.files().size() + index;
      target
          .get(index)
          .read(io, cursor, row -> addRow(byKey, key.of(row), 0, file, row.position()));
    }

    linkInOrder(byKey, update -> {});
  }

  private void addRow(Sorter<SortEntry> byKey, RowKey key, long sequence, int file, int position) {
    if (oldKeys.get(filterBit(key))) {
      byKey.add(new SortEntry(key.freeze(), sequence, ROW, place(file, position)));
    }
  }

  private int filterBit(RowKey key) {
    return (int) ((key.hash() >>> 1) % filterBits);
  }

  /** In the order of key and sequence, an update follows the row that it replaced. */
  private void linkInOrder(Sorter<SortEntry> byKey, Consumer<SortEntry> withoutRow) {
    SortEntry row = null;
    for (SortEntry entry : byKey.sorted()) {
      if (entry.second() == ROW) {
        row = entry;
      } else if (row != null && row.key().equals(entry.key())) {
        links.set(2 * entry.third() + 1, row.third());
        unlinked--;
      } else {
        withoutRow.accept(entry);
      }
    }
  }

  private record Delete(long sequence, Values identity) {}

  /**
   * Visits the delete of each incomplete update, with the place of its insert. The delete has the
   * sequence before the insert's, and is nearly always the row before it.
   */
  private void readOldKeys(BiConsumer<Delete, Long> visitor) {
    int width = form.identity().size();
    NavigableMap<Long, Long> separated = new TreeMap<>();
    @Nullable Delete[] last = {null};
    history.read(
        form.identity(),
        Changes::mayBeIncomplete,
        (file, row) -> {
          String numbers = row.unchanged();
          if (row.isDelete()) {
            last[0] = new Delete(row.sequence(), new Cells(width).copyOf(row));
          } else if (numbers != null) {
            long insert = place(file, row.position());
            register(insert, row.version(), numbers);
            Delete before = last[0];
            if (before != null && before.sequence() == row.sequence() - 1) {
              visitor.accept(before, insert);
            } else {
              separated.put(row.sequence() - 1, insert);
            }
          }
        });
    Predicate<DataFile> mayHoldSeparated =
        file -> {
          Long next = separated.ceilingKey(FileStatistics.lowest(file, ChangelogSchema.SEQUENCE));
          return next != null
              && next <= FileStatistics.highest(file, ChangelogSchema.SEQUENCE)
              && Changes.mayHold(file, ChangelogSchema.DELETE);
        };
    allowance.readKeys(
        history.files().stream().filter(mayHoldSeparated).mapToLong(form::costOfIdentity).sum());
    history.read(
        form.identity(),
        mayHoldSeparated,
        (file, row) -> {
          Long insert = separated.remove(row.sequence());
          if (insert != null) {
            visitor.accept(new Delete(row.sequence(), row), insert);
          }
        });
  }

  /** Notes an incomplete insert as one without a link, unless it is known. */
  private void register(long insert, int version, String numbers) {
    if (incomplete.in(file(insert)).checkedAdd(position(insert))) {
      int columns =
          columnSetsByText.computeIfAbsent(
              version + ":" + numbers, text -> addColumnSet(version, numbers));
      links.set(2 * insert, columns);
      links.set(2 * insert + 1, -1);
      unlinked++;
    }
  }

  private int addColumnSet(int version, String numbers) {
    Set<Integer> wanted = Arrays.stream(numbers.split(",")).map(Integer::valueOf).collect(toSet());
    List<Column> all = form.shape().columns();
    columnSets.add(
        IntStream.range(0, all.size())
            .filter(i -> all.get(i).isIn(version) && wanted.contains(all.get(i).number()))
            .boxed()
            .toList());
    return columnSets.size() - 1;
  }
}
