package dev.lockstep.mirror.copy;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.evolution.Descriptions;
import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.CopyRequest;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Note;
import dev.lockstep.core.state.Reset;
import dev.lockstep.core.state.SourceSnapshot;
import dev.lockstep.ddl.SourceCatalog;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.note.Notes;
import dev.lockstep.mirror.task.TaskContext;
import dev.lockstep.postgres.copy.LockWatch;
import dev.lockstep.postgres.copy.RangeReader;
import dev.lockstep.postgres.sql.Histories;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.sink.copy.CopiedRange;
import dev.lockstep.sink.copy.CopyProgress;
import dev.lockstep.sink.copy.PartialCopy;
import dev.lockstep.sink.copy.StagedCopy;
import dev.lockstep.sink.lake.Lake;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One copy of a table, or of some of its partitions.
 *
 * <p>Each step guards against a way to lose rows. A leaf is published first, and transactions that
 * wrote to it before that are waited out, as their earlier rows will not stream. The snapshot is
 * kept without a lock, so DDL may come between any two ranges. The copy therefore counts only if
 * the table is still the same at its end, and the note commits under the lock that this was checked
 * under, so capture gets it before any DDL that would change what the files mean.
 */
final class TableCopy {
  private static final Logger LOG = LoggerFactory.getLogger(TableCopy.class);

  /** The holder of a snapshot speaks several times a second. A frozen one must not stop VACUUM. */
  private static final String HOLD_SNAPSHOT =
      "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET LOCAL idle_in_transaction_session_timeout = '5min'";

  private static final Duration LOCK_PAUSE = Duration.ofMillis(100);

  private final TaskContext context;
  private final MirrorConfig config;
  private final Lake lake;
  private final Notes notes;
  private final CopyLog log;
  private final int id;
  private final long generation;
  private String name = "";
  private long describedAt;
  private Map<Long, Long> stamps;
  private long afterBatch;
  private Set<String> earlierWriters;
  private @Nullable String waitingFor;

  TableCopy(TaskContext context, int id, long generation, Preparation before) {
    this.context = context;
    this.config = context.config();
    this.lake = context.lake();
    this.notes = new Notes(config, lake);
    this.log = new CopyLog(lake, id);
    this.id = id;
    this.generation = generation;
    describedAt = before.describedAt();
    stamps = before.stamps();
    afterBatch = before.afterBatch();
    earlierWriters = before.earlierWriters();
    waitingFor = before.waitingFor();
  }

  /** The table, if it is still waiting for the copy of this generation. */
  static Optional<MirroredTable> awaiting(Boundary known, int id, long generation) {
    return known
        .table(id)
        .filter(MirroredTable::isFollowed)
        .filter(table -> table.awaited() != null && table.awaited().generation() == generation);
  }

  /** Whether the copy that the table awaits can use the ranges of this generation. */
  static boolean keepsRanges(Boundary known, int id, long generation) {
    return known
        .table(id)
        .filter(MirroredTable::isFollowed)
        .map(MirroredTable::awaited)
        .filter(request -> request.keepsRangesOf(generation))
        .isPresent();
  }

  String name() {
    return name;
  }

  Preparation preparation() {
    return new Preparation(describedAt, stamps, afterBatch, Set.copyOf(earlierWriters), waitingFor);
  }

  boolean hasProgressed() {
    return log.hasProgressed();
  }

  /** Goes as far as it can without waiting, and returns whether there is no more to do. */
  boolean attempt(Connection source) throws SQLException {
    Boundary known = lake.batches().latest().orElseThrow().end();
    MirroredTable table = awaiting(known, id, generation).orElse(null);
    if (table == null) {
      return true;
    }
    CopyRequest request = requireNonNull(table.awaited());
    Publishing publishing = new Publishing(config, source);
    if (known.position() < describedAt
        || !Histories.includes(known.history(), source)
        || !publishing.isKnown(known)) {
      return false;
    }
    name = table.source().qualifiedName();
    List<TableDescription> family = new SourceCatalog(source).describeFamily(table.source().oid());
    if (!Descriptions.agree(table, family)) {
      describeAgain(source, known, table);
      return false;
    }
    Set<Long> leaves = request.whole() ? table.leaves() : request.leaves();
    if (afterBatch < 0 || !leaves.equals(stamps.keySet()) || !isStillPublished(publishing)) {
      try {
        if (!publishing.publish(known, table, leaves)) {
          return waitFor("a lock on it");
        }
      } catch (LockstepException refusal) {
        if (new SourceCatalog(source).describeFamily(table.source().oid()).equals(family)) {
          throw refusal;
        }
        return false; // Its key went a moment ago.
      }
      stamps = publishing.stamps(leaves);
      afterBatch = known.batch();
      earlierWriters = publishing.writers(leaves).keySet();
      Failpoint.TABLE_PUBLISHED.reach();
    }
    Map<String, String> writers =
        earlierWriters.isEmpty() ? new HashMap<>() : publishing.writers(leaves);
    writers.keySet().retainAll(earlierWriters);
    if (!writers.isEmpty()) {
      return waitFor("the open transaction of " + Collections.min(writers.values()));
    }
    earlierWriters = Set.of();
    publishing.refresh();
    return copy(source, known, table, family);
  }

  private boolean isStillPublished(Publishing publishing) throws SQLException {
    return !stamps.containsValue(0L) && stamps.equals(publishing.stamps(stamps.keySet()));
  }

  private boolean copy(
      Connection source, Boundary known, MirroredTable table, List<TableDescription> family)
      throws SQLException {
    long started = System.nanoTime();
    Leaves leaves = Leaves.measure(source, table, published(family));
    source.setAutoCommit(false);
    Queries.execute(source, HOLD_SNAPSHOT);
    SourceSnapshot snapshot =
        SourceSnapshot.parse(Queries.text(source, "SELECT pg_current_snapshot()::text"));
    if (!isUnchanged(source, family)) {
      source.setAutoCommit(true);
      return false;
    }
    LockWaitLimit limit = new LockWaitLimit();
    boolean wanted;
    try {
      wanted = read(source, known, table, leaves, newAttempt(table, family, snapshot), limit);
      source.setAutoCommit(true);
    } catch (SQLException | RuntimeException e) {
      Threads.throwIfInterrupted();
      log.leave();
      // A range fails in many ways on a snapshot that has ended, or a column that has changed.
      if (source.isClosed()) {
        throw new SQLException("the session that holds its snapshot was lost", "08006", e);
      } else if (isSpoiltByDdl(source, family)) {
        return false;
      }
      throw e;
    }
    if (!wanted) {
      log.leave();
      if (!keepsRanges(lake.batches().latest().orElseThrow().end(), id, generation)) {
        log.discard();
      }
      return true;
    } else if (!stage(source, family, leaves, limit)) {
      return false;
    }
    LOG.info(
        "copied {}: {} rows in {} ms",
        name,
        log.current().ranges().stream().mapToLong(CopiedRange::rows).sum(),
        (System.nanoTime() - started) / 1_000_000);
    return true;
  }

  private PartialCopy newAttempt(
      MirroredTable table, List<TableDescription> family, SourceSnapshot snapshot) {
    Map<Long, PartialCopy.Leaf> leaves = new TreeMap<>();
    for (TableDescription leaf : published(family)) {
      leaves.put(
          leaf.oid(),
          new PartialCopy.Leaf(leaf.filenode(), requireNonNull(stamps.get(leaf.oid()))));
    }
    return new PartialCopy(
        UUID.randomUUID().toString(),
        generation,
        table.shape().current(),
        family.get(0).columnStamp(),
        CopyWriter.layout(config, table),
        afterBatch,
        snapshot,
        leaves,
        List.of(),
        Map.of(),
        false);
  }

  /** Returns false if the table has stopped asking for this copy. */
  private boolean read(
      Connection holder,
      Boundary known,
      MirroredTable table,
      Leaves leaves,
      PartialCopy attempt,
      LockWaitLimit limit)
      throws SQLException {
    String exported = Queries.text(holder, "SELECT pg_export_snapshot()");
    Failpoint.SNAPSHOT_TAKEN.reach();
    try (LockWatch watch = new LockWatch(holder)) {
      RangeReader.Subject subject =
          new RangeReader.Subject(table, exported, known.basis().moneyLocale(), watch.tag());
      PartialCopy earlier = log.load().orElse(null);
      log.begin(
          earlier == null
              ? attempt
              : new Resumption(context, subject, attempt, leaves, limit).resume(earlier, watch),
          leaves.allPages() * leaves.weight() > ParallelRead.PAGES_WORTH_A_RANGE);
      return new ParallelRead(context, subject, leaves, log, limit).run(watch, known);
    }
  }

  /** Hands the files to capture. Returns false if the table does not allow that now. */
  private boolean stage(
      Connection source, List<TableDescription> family, Leaves leaves, LockWaitLimit limit)
      throws SQLException {
    PartialCopy copy = log.current();
    StagedCopy files = copy.toStaged();
    log.setStaged(true);
    StagedCopy.in(lake).put(copy.attempt(), files);
    Failpoint.COPY_STAGED.reach();
    Set<Long> empty =
        stamps.keySet().stream().filter(leaf -> !files.files().containsKey(leaf)).collect(toSet());
    Reset.Copy staged = new Reset.Copy(copy.attempt(), copy.version(), afterBatch, copy.snapshot());
    Note note =
        new Note.Copied(id, generation, stamps.keySet(), staged, stamps, empty, leaves.unwritten());
    if (!announce(source, family, note, limit)) {
      StagedCopy.in(lake).delete(copy.attempt());
      log.setStaged(copy.staged());
      log.leave();
      return false;
    }
    Failpoint.COPY_ANNOUNCED.reach();
    log.forget();
    return true;
  }

  private List<TableDescription> published(List<TableDescription> family) {
    return family.stream().filter(relation -> stamps.containsKey(relation.oid())).toList();
  }

  /** Returns false if the table has changed, or has stayed locked for too long. */
  private boolean announce(
      Connection source, List<TableDescription> family, Note note, LockWaitLimit limit)
      throws SQLException {
    String lock =
        family.stream()
            .filter(relation -> !relation.isPartition() || stamps.containsKey(relation.oid()))
            .map(relation -> "ONLY " + Queries.name(relation))
            .collect(joining(", ", "LOCK ", " IN ACCESS SHARE MODE NOWAIT"));
    do {
      String message = notes.store(note);
      source.setAutoCommit(false);
      LockWatch.limit(source);
      boolean locked = tryLock(source, lock);
      boolean unchanged = isUnchanged(source, family);
      if (locked && unchanged) {
        notes.announce(source, message);
        source.commit();
        source.setAutoCommit(true);
        return true;
      }
      source.setAutoCommit(true);
      notes.discard(List.of(message));
      if (!unchanged) {
        return false;
      }
      Threads.sleep(LOCK_PAUSE);
    } while (limit.lasts());
    return false;
  }

  private static boolean tryLock(Connection source, String lock) throws SQLException {
    try {
      Queries.execute(source, lock);
      return true;
    } catch (SQLException e) {
      if (!Queries.is(e, RangeReader.LOCK_NOT_AVAILABLE, "42P01", "3F000")) {
        throw e;
      }
      source.rollback();
      return false;
    }
  }

  private boolean isSpoiltByDdl(Connection source, List<TableDescription> family)
      throws SQLException {
    source.rollback();
    source.setAutoCommit(true);
    return !isUnchanged(source, family);
  }

  /**
   * Whether the columns, and the leaves that are being copied, are as they were. Others may come.
   */
  private boolean isUnchanged(Connection source, List<TableDescription> family)
      throws SQLException {
    TableDescription root = family.get(0);
    List<TableDescription> now = new SourceCatalog(source).describeFamily(root.oid());
    return !now.isEmpty()
        && Queries.name(now.get(0)).equals(Queries.name(root))
        && now.get(0).columnStamp() == root.columnStamp()
        && now.get(0).columns().equals(root.columns())
        && now.get(0).key().equals(root.key())
        && Set.copyOf(now).containsAll(published(family));
  }

  /**
   * The catalog is ahead of capture, or has changed unreported. Either way capture must catch up.
   */
  private void describeAgain(Connection source, Boundary known, MirroredTable table)
      throws SQLException {
    Set<Long> unseen = new TreeSet<>(table.leaves());
    unseen.add(table.source().oid());
    Set<Long> missing = new HashSet<>();
    List<TableDescription> roots = new ArrayList<>();
    for (long oid : List.copyOf(unseen)) {
      if (unseen.contains(oid)) {
        List<TableDescription> family = new SourceCatalog(source).describeFamily(oid);
        family.forEach(relation -> unseen.remove(relation.oid()));
        family.stream().findFirst().ifPresentOrElse(roots::add, () -> missing.add(oid));
      }
    }
    if (new Observer(source, notes, config.selection(), known).report(roots, missing)) {
      describedAt = notes.requestBatch(source);
    }
  }

  private boolean waitFor(String obstacle) {
    if (!obstacle.equals(waitingFor)) {
      waitingFor = obstacle;
      LOG.info("the copy of {} waits for {}", name, obstacle);
      CopyProgress.in(lake).put(id, CopyProgress.waiting(generation, obstacle));
    }
    return false;
  }
}
