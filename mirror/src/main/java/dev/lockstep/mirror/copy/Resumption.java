package dev.lockstep.mirror.copy;

import static java.util.Objects.requireNonNull;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.value.Cells;
import dev.lockstep.mirror.note.Notes;
import dev.lockstep.mirror.task.TaskContext;
import dev.lockstep.postgres.copy.LockWatch;
import dev.lockstep.postgres.copy.Range;
import dev.lockstep.postgres.copy.RangeReader;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.postgres.sql.Session;
import dev.lockstep.sink.apply.TableForm;
import dev.lockstep.sink.copy.CopiedRange;
import dev.lockstep.sink.copy.CopyProgress;
import dev.lockstep.sink.copy.PartialCopy;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.part.FileRef;
import dev.lockstep.sink.part.Positions;
import dev.lockstep.sink.round.ApplyJob;
import dev.lockstep.sink.row.RowKey;
import dev.lockstep.sink.row.TargetCursor;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings the ranges of an earlier attempt up to a new snapshot, so that a copy has one snapshot
 * however often it was cut short.
 *
 * <p>A snapshot ends with its session. Reading only the missing pages under a new one would lose a
 * row that an update has moved into the pages already read, and double one that it has moved out.
 * But the changelog names every key that changed between the two snapshots. The rows with those
 * keys are deleted from the files, and read again by key if they now lie in the pages already read.
 * No other row has moved or changed.
 *
 * <p>A leaf is read again whole if it has changed and has no such key, or if so many rows have
 * changed that a scan is quicker.
 */
final class Resumption {
  private static final Logger LOG = LoggerFactory.getLogger(Resumption.class);

  /** Reading a row through an index costs up to this many rows of a scan. */
  private static final int LOOKUP_COST = 100;

  private static final long CHANGES_ALWAYS_LOOKED_UP = 100_000;
  private static final int KEYS_PER_STATEMENT = 500;
  private static final Duration LOCK_PAUSE = Duration.ofMillis(50);
  private static final Duration REPORT_PERIOD = Duration.ofSeconds(5);

  private final TaskContext context;
  private final Lake lake;
  private final RangeReader.Subject subject;
  private final MirroredTable table;
  private final Table target;
  private final TableForm form;
  private final PartialCopy attempt;
  private final Leaves leaves;
  private final LockWaitLimit limit;
  private final Map<String, RoaringBitmap> deleted = new HashMap<>();

  Resumption(
      TaskContext context,
      RangeReader.Subject subject,
      PartialCopy attempt,
      Leaves leaves,
      LockWaitLimit limit) {
    this.context = context;
    this.lake = context.lake();
    this.subject = subject;
    this.table = subject.table();
    this.target = CopyWriter.target(context, table);
    this.form = TableForm.of(table, table.shape().current());
    this.attempt = attempt;
    this.leaves = leaves;
    this.limit = limit;
  }

  /** Returns the new attempt, with what it can keep of the earlier one. */
  PartialCopy resume(PartialCopy earlier, LockWatch watch) throws SQLException {
    Map<Long, List<CopiedRange>> kept = usable(earlier);
    if (kept.isEmpty()) {
      return attempt;
    }
    Session session = context.sessions().take();
    try {
      Batch batch = awaitCapture(session, watch);
      if (!TableCopy.keepsRanges(batch.end(), table.id(), earlier.generation())
          || batch.totals(table.id()).lost() > earlier.afterBatch()) {
        return attempt;
      }
      earlier.deleted().forEach((file, rows) -> deleted.put(file, Positions.decode(rows)));
      refresh(kept, new ChangedKeys(lake, table, batch, earlier, attempt.snapshot()), session);
    } catch (RuntimeException e) {
      String damage = ApplyJob.divergence(lake, e).orElseThrow(() -> e);
      LOG.warn("the copy of {} starts over: {}", table.source().qualifiedName(), damage);
      return attempt;
    } finally {
      context.sessions().giveBack(session);
    }
    List<CopiedRange> ranges = kept.values().stream().flatMap(List::stream).toList();
    Map<String, ByteBuffer> positions = new HashMap<>();
    for (DataFile file : files(ranges)) {
      Optional.ofNullable(deleted.get(file.location()))
          .filter(rows -> !rows.isEmpty())
          .ifPresent(rows -> positions.put(file.location(), Positions.encode(rows)));
    }
    LOG.info(
        "the copy of {} goes on from {} of {} pages",
        table.source().qualifiedName(),
        ranges.stream().mapToLong(CopiedRange::pages).sum(),
        leaves.allPages());
    return attempt.with(ranges, positions, earlier.staged());
  }

  /**
   * The earlier ranges, by leaf, that no DDL, rewrite, gap in the stream or lost file has spoilt.
   */
  private Map<Long, List<CopiedRange>> usable(PartialCopy earlier) {
    Map<Long, List<CopiedRange>> kept = new TreeMap<>();
    if (requireNonNull(table.awaited()).keepsRangesOf(earlier.generation())
        && earlier.version() == attempt.version()
        && earlier.columnStamp() == attempt.columnStamp()
        && earlier.layout().equals(attempt.layout())) {
      earlier
          .ranges()
          .forEach(
              range -> kept.computeIfAbsent(range.leaf(), leaf -> new ArrayList<>()).add(range));
    }
    kept.entrySet().removeIf(leaf -> !isIntact(earlier, leaf.getKey(), leaf.getValue()));
    return kept;
  }

  private boolean isIntact(PartialCopy earlier, long leaf, List<CopiedRange> ranges) {
    // A partition that has left and come back has missed changes.
    boolean hasLeft =
        earlier.generation() != attempt.generation()
            && table.resets().stream()
                .anyMatch(reset -> reset.covers(leaf) && reset.sequence() > earlier.generation());
    return !hasLeft
        && Objects.equals(earlier.leaves().get(leaf), attempt.leaves().get(leaf))
        && (leaves.divisible().contains(leaf) || leaves.unread(leaf, ranges).isEmpty())
        && files(ranges).stream()
            .allMatch(file -> target.io().newInputFile(file.location()).exists());
  }

  /** Returns a batch that holds every transaction that the new snapshot saw. */
  private Batch awaitCapture(Session session, LockWatch watch) throws SQLException {
    long marker = new Notes(context.config(), lake).requestBatch(session.get());
    Instant reportAt = Instant.now().plus(REPORT_PERIOD);
    while (true) {
      Batch batch = lake.batches().latest().orElseThrow();
      if (batch.end().position() >= marker || batch.end().position() == 0) {
        return batch;
      }
      watch.check();
      if (Instant.now().isAfter(reportAt)) {
        // If capture waits because this copy has filled the disk, this fails, and that frees it.
        CopyProgress.in(lake)
            .put(table.id(), CopyProgress.waiting(attempt.generation(), "capture"));
        reportAt = Instant.now().plus(REPORT_PERIOD);
      }
      Threads.sleep(lake.settings().pollInterval());
    }
  }

  private void refresh(Map<Long, List<CopiedRange>> kept, ChangedKeys changes, Session session)
      throws SQLException {
    changes
        .countByLeaf()
        .forEach(
            (leaf, count) -> {
              long rows =
                  kept.getOrDefault(leaf, List.of()).stream().mapToLong(CopiedRange::rows).sum();
              if (!leaves.divisible().contains(leaf)
                  || count > Math.max(CHANGES_ALWAYS_LOOKED_UP, rows / LOOKUP_COST)) {
                kept.remove(leaf);
              }
            });
    int shares = changes.shares(kept.keySet());
    for (int share = 0; share < shares; share++) {
      for (Map.Entry<Long, ChangedKeys.OfLeaf> leaf :
          changes.read(kept.keySet(), share, shares).entrySet()) {
        List<CopiedRange> ranges = requireNonNull(kept.get(leaf.getKey()));
        deleteRows(ranges, leaf.getValue().touched());
        ranges.add(readAgain(session, leaf.getKey(), ranges, leaf.getValue().inserted()));
      }
    }
  }

  private void deleteRows(List<CopiedRange> ranges, Set<ByteBuffer> keys) {
    RowKey key = new RowKey(form.identity(), false);
    TargetCursor cursor = form.newCursor(form.identity());
    for (DataFile file : files(ranges)) {
      RoaringBitmap rows = deleted.computeIfAbsent(file.location(), none -> new RoaringBitmap());
      cursor.read(
          target.io(),
          file,
          rows,
          row -> {
            if (keys.contains(ByteBuffer.wrap(key.of(row).bytes(), 0, key.length()))) {
              rows.add(row.position());
            }
          });
      limit.progressed();
    }
  }

  private CopiedRange readAgain(
      Session session, long leaf, List<CopiedRange> ranges, Map<ByteBuffer, String> keys)
      throws SQLException {
    RangeReader reader = new RangeReader(session, subject, context.config().readerRules());
    List<Range> unread = leaves.unread(leaf, ranges);
    try (CopyWriter writer =
        new CopyWriter(
            context.config(),
            table,
            target,
            attempt.layout(),
            new Range(leaf, 0, 0, false),
            leaves.weight())) {
      Map<ByteBuffer, String> some = new HashMap<>();
      for (Iterator<Map.Entry<ByteBuffer, String>> all = keys.entrySet().iterator();
          all.hasNext(); ) {
        Map.Entry<ByteBuffer, String> key = all.next();
        some.put(key.getKey(), key.getValue());
        if (some.size() == KEYS_PER_STATEMENT || !all.hasNext()) {
          readKeys(reader, leaf, some, unread, writer);
        }
      }
      return writer.finish();
    }
  }

  /**
   * Empties {@code keys}. A row counts only for the key that it has exactly, and only once: the
   * source may take two spellings for equal, and a statement that gives way is made again.
   */
  private void readKeys(
      RangeReader reader,
      long leaf,
      Map<ByteBuffer, String> keys,
      List<Range> unread,
      CopyWriter writer)
      throws SQLException {
    RowKey key = new RowKey(form.identity(), false);
    int[] places = form.identity().stream().mapToInt(form.columns()::indexOf).toArray();
    Cells identity = new Cells(places.length);
    while (!keys.isEmpty()) {
      try {
        reader.readKeys(
            leaves.get(leaf),
            keys.values(),
            unread,
            (row, bytes) -> {
              for (int i = 0; i < places.length; i++) {
                identity.set(i, row.value(places[i]), row.exact(places[i]));
              }
              if (keys.remove(key.of(identity).freeze()) != null) {
                writer.write(row);
              }
            });
        keys.clear();
        limit.progressed();
      } catch (SQLException e) {
        if (!(Queries.is(e, RangeReader.LOCK_NOT_AVAILABLE) || RangeReader.wasInterrupted(e))
            || !limit.lasts()) {
          throw e;
        }
        Threads.sleep(LOCK_PAUSE);
      }
    }
  }

  private static List<DataFile> files(List<CopiedRange> ranges) {
    return ranges.stream().flatMap(range -> range.files().stream()).map(FileRef::open).toList();
  }
}
