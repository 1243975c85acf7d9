package dev.lockstep.sink.apply;

import dev.lockstep.core.runtime.MemoryBudget;
import dev.lockstep.sink.part.Cost;
import dev.lockstep.sink.part.FileRef;
import dev.lockstep.sink.part.Limits;
import dev.lockstep.sink.part.Part;
import dev.lockstep.sink.part.Parts;
import dev.lockstep.sink.part.Positions;
import dev.lockstep.sink.row.KeySearch;
import dev.lockstep.sink.row.RowKey;
import dev.lockstep.sink.row.TargetCursor;
import dev.lockstep.sink.targets.DivergedException;
import dev.lockstep.sink.targets.TargetFile;
import dev.lockstep.sink.targets.TargetFiles;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Finds the row that each delete of a merge removes: first among the inserts being merged, and only
 * then in the target, of which just the identifying columns are read.
 *
 * <p>A few deletes are held here, and the search ends as soon as all have their rows. Of many, the
 * workers write the keys into buckets by hash, do the same with the inserts and the target, and
 * then match each bucket in memory. Either way the work is linear in the rows that are read.
 */
final class DeleteSearch {
  /** Recent rows are the likeliest to change, so the target is searched in growing steps. */
  private static final int STEP_GROWTH = 8;

  private final TableForm form;
  private final Changes deletes;
  private final Changes inserts;
  private final TargetFiles target;
  private final Parts parts;
  private final Limits limits;
  private final List<KeyFile> keyFiles = new ArrayList<>();
  private final Positions cancelled = new Positions();
  private final Positions dead = new Positions();
  private List<TargetFile> candidates = List.of();
  private long missing;

  DeleteSearch(TableForm form, Changes deletes, Changes inserts, TargetFiles target, Parts parts) {
    this.form = form;
    this.deletes = deletes;
    this.inserts = inserts;
    this.target = target;
    this.parts = parts;
    this.limits = parts.limits();
  }

  /**
   * Returns the inserts that are undone, and leaves the target as it is.
   *
   * @throws DivergedException if a delete finds no row
   */
  Positions run() {
    long rows = deletes.files().stream().mapToLong(DataFile::recordCount).sum();
    // The few are held while parts run, which a reservation must not be.
    try (MemoryBudget.Share share = MemoryBudget.PROCESS.share()) {
      if (parts.isSmall(deletes.files(), form::costOfIdentity)
          && rows * Limits.BYTES_PER_KEY <= share.bytes()) {
        matchFew();
      } else {
        matchMany(rows);
      }
    } finally {
      keyFiles.forEach(file -> parts.io().deleteFile(file.location()));
    }
    if (missing > 0) {
      throw new DivergedException(
          "the source deleted or updated " + missing + " rows that its target does not have");
    }
    return cancelled;
  }

  /** Deletes from the target the rows that were found in it. */
  void deleteFromTarget() {
    dead.forEach((file, positions) -> candidates.get(file).delete(positions));
  }

  private void matchFew() {
    Matches matches = new Matches(form.isKeyed());
    KeyRange range = new KeyRange(form.identity());
    KeySearch search = new KeySearch(form.shape(), form.version());
    RowKey key = form.newKey();
    deletes.read(
        form.identity(),
        (file, row) -> {
          if (row.isDelete() && matches.addDelete(key.of(row), row.sequence())) {
            range.add(row);
            search.add(row);
          }
        });
    if (matches.deletes().pending() == 0) {
      return;
    }
    if (parts.isSmall(inserts.files(), form::costOfIdentity)) {
      inserts.readInsertKeys(form, file -> true, matches::offerInsert);
    } else {
      scanInserts(pending(matches), 1).forEach(keys -> keys.read(parts.io(), matches::offerInsert));
    }
    if (matches.deletes().pending() > 0) {
      range.narrow(matches.deletes()::isPending);
      candidates =
          target.all().stream()
              .filter(file -> range.mayBeIn(file.data()))
              .sorted(TargetFile.OLDEST_FIRST.reversed())
              .toList();
      searchTarget(matches, searchIndexes(matches, search));
    }
    collect(matches.result());
  }

  /** Moves the candidates that have an index to the front, and returns how many those are. */
  private int searchIndexes(Matches matches, KeySearch search) {
    RowKey key = form.newKey();
    List<TargetFile> searched = new ArrayList<>();
    List<TargetFile> rest = new ArrayList<>();
    for (TargetFile file : candidates) {
      Optional<RoaringBitmap> rows =
          matches.deletes().pending() == 0
              ? Optional.empty()
              : search.candidates(parts.io(), file.data());
      int index = searched.size();
      rows.ifPresent(
          positions ->
              file.ref(List.of())
                  .keys(parts.io(), search, positions)
                  .forEach(
                      (position, row) -> matches.offerTargetRow(key.of(row), index, position)));
      (rows.isPresent() ? searched : rest).add(file);
    }
    candidates = Stream.concat(searched.stream(), rest.stream()).toList();
    return searched.size();
  }

  private void searchTarget(Matches matches, int first) {
    RowKey key = form.newKey();
    TargetCursor cursor = form.newCursor(form.identity());
    int next = endOfStep(first, limits.inlineCost());
    for (int i = first; i < next && matches.deletes().pending() > 0; i++) {
      int file = i;
      candidates
          .get(i)
          .read(cursor, row -> matches.offerTargetRow(key.of(row), file, row.position()));
    }
    long step = limits.inlineCost() * STEP_GROWTH * parts.workerCount();
    while (next < candidates.size() && matches.deletes().pending() > 0) {
      int end = Math.max(next + 1, endOfStep(next, step));
      scanTarget(next, end, pending(matches), 1)
          .forEach(keys -> matches.offerTargetRows(parts.io(), keys));
      next = end;
      step *= STEP_GROWTH;
    }
  }

  /** The index after the last candidate that a step from this one can afford. */
  private int endOfStep(int first, long cost) {
    long left = cost;
    for (int end = first; end < candidates.size(); end++) {
      left -= form.costOfIdentity(candidates.get(end).data());
      if (left < 0) {
        return end;
      }
    }
    return candidates.size();
  }

  private List<KeyFile> pending(Matches matches) {
    KeyFile keys =
        KeyFile.write(
            parts.io(),
            parts.scratch(),
            1,
            limits.bufferBytes(),
            matches.deletes()::forEachPending);
    keyFiles.add(keys);
    return List.of(keys);
  }

  private void matchMany(long rows) {
    int buckets = Math.toIntExact(Math.max(rows / limits.keys() + 1, parts.workerCount()));
    List<KeyFile> deleted = scanDeletes(buckets);
    long count = deleted.stream().mapToLong(KeyFile::count).sum();
    if (count == 0) {
      return;
    }
    List<KeyFile> filter = count <= limits.keys() ? deleted : null;
    List<KeyFile> inserted = scanInserts(filter, buckets);
    List<KeyFile> stored = scanTarget(0, candidates.size(), filter, buckets);
    parts.run(
        indexes(0, buckets),
        bucket -> Cost.ofBytes(keyFiles.stream().mapToLong(file -> file.bytes(bucket)).sum()),
        some ->
            new MatchBuckets(
                form.isKeyed(),
                only(some, deleted),
                only(some, inserted),
                only(some, stored),
                count / buckets),
        (some, found) -> collect(found));
  }

  private List<KeyFile> scanDeletes(int buckets) {
    List<TargetFile> all = target.all();
    List<Integer> fields = form.skippingFields();
    List<FileRef> bounds = all.stream().map(file -> FileRef.toRead(file.data(), fields)).toList();
    List<KeyFile> found = new ArrayList<>();
    Set<Integer> mayHold = new TreeSet<>();
    parts.run(
        deletes.files(),
        form::costOfIdentity,
        some ->
            new ScanDeletes(
                form,
                deletes.in(some).ref(form),
                bounds,
                buckets,
                parts.scratch(),
                limits.bufferBytes()),
        (some, result) -> {
          found.add(result.keys());
          mayHold.addAll(result.candidates());
        });
    keyFiles.addAll(found);
    candidates = mayHold.stream().map(all::get).toList();
    return found;
  }

  private List<KeyFile> scanInserts(@Nullable List<KeyFile> filter, int buckets) {
    List<DataFile> files = inserts.files();
    return scan(
        indexes(0, files.size()),
        files::get,
        some ->
            new ScanRows(
                form,
                inserts.in(some.stream().map(files::get).toList()).ref(form),
                List.of(),
                some.get(0),
                filter,
                buckets,
                parts.scratch(),
                limits.bufferBytes()));
  }

  private List<KeyFile> scanTarget(int from, int to, @Nullable List<KeyFile> filter, int buckets) {
    return scan(
        indexes(from, to),
        index -> candidates.get(index).data(),
        some ->
            new ScanRows(
                form,
                null,
                some.stream().map(index -> candidates.get(index).ref(List.of())).toList(),
                some.get(0),
                filter,
                buckets,
                parts.scratch(),
                limits.bufferBytes()));
  }

  private List<KeyFile> scan(
      List<Integer> indexes,
      IntFunction<DataFile> file,
      Function<List<Integer>, Part<KeyFile>> part) {
    List<KeyFile> found = new ArrayList<>();
    parts.run(
        indexes,
        index -> form.costOfIdentity(file.apply(index)),
        part,
        (some, keys) -> found.add(keys));
    keyFiles.addAll(found);
    return found;
  }

  private void collect(Matches.Result found) {
    cancelled.addAll(found.cancelledInserts());
    dead.addAll(found.deadRows());
    missing += found.missing();
  }

  private static List<KeyFile> only(List<Integer> buckets, List<KeyFile> files) {
    return files.stream().map(file -> file.only(buckets.get(0), buckets.size())).toList();
  }

  private static List<Integer> indexes(int from, int to) {
    return IntStream.range(from, to).boxed().toList();
  }
}
