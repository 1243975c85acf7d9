package dev.lockstep.mirror.capture;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.evolution.CatalogFollower;
import dev.lockstep.core.evolution.Registry;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Note;
import dev.lockstep.core.state.Round;
import dev.lockstep.core.state.SourceCommit;
import dev.lockstep.core.state.SourceHistory;
import dev.lockstep.ddl.DdlDecoder;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.note.Notes;
import dev.lockstep.postgres.pgoutput.Relation;
import dev.lockstep.postgres.pgoutput.Wire;
import java.nio.BufferUnderflowException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Reads pgoutput's messages, protocol 1, from a boundary on. It keeps nothing that the next
 * boundary does not hold, so after a crash it starts from there. One thread drives it, and ends its
 * batches.
 */
public final class Capture {
  private static final int TRUNCATE_CASCADE = 1;

  private final SourceHistory history;
  private final Notes notes;
  private final String stopToken;
  private final Consumer<CaptureEvent> out;
  private final Replay replay;
  private final Registry registry;
  private final CatalogFollower follower;
  private final Function<byte[], String> text;
  private final Gaps gaps;
  private final Chunks chunks;
  private final Routes routes;
  private final DdlLog ddl;
  private final DdlDecoder decoder = new DdlDecoder();
  private final List<String> notesRead = new ArrayList<>();

  private Boundary last;
  private int lastRevision;
  private @Nullable SourceCommit transaction;
  private @Nullable SourceCommit lastCommit;
  private boolean skipping;
  private long position;
  private long ignored;
  private long rows;
  private boolean awaited;
  private boolean stopped;

  /**
   * What capture needs from outside.
   *
   * @param confirmed the slot's position, from which the stream begins
   * @param lanes how many writers there are
   */
  public record Setting(
      MirrorConfig config,
      Notes notes,
      long confirmed,
      int lanes,
      String stopToken,
      SourceProbe source) {}

  /**
   * A batch that has ended.
   *
   * @param notes the messages of the notes that it took in
   */
  public record Ended(Boundary boundary, List<String> notes) {}

  public Capture(Setting setting, Boundary start, Consumer<CaptureEvent> out) {
    this.out = out;
    history = start.history();
    notes = setting.notes();
    stopToken = setting.stopToken();
    last = start;
    lastCommit = start.lastCommit();
    position = start.position();
    ignored = start.ignoredMessages();
    replay = new Replay(start, setting.confirmed());
    registry = new Registry(start, this::mark);
    follower =
        new CatalogFollower(setting.config().scope(), registry, history.serverMajorVersion());
    text = setting.source()::lenient;
    gaps = new Gaps(registry, setting.source(), setting.config().slotName());
    chunks = new Chunks(setting.lanes(), gaps, out);
    routes = new Routes(registry, chunks, gaps, setting.source());
    ddl = new DdlLog(setting.config(), registry, follower, out);
    // New rules hold from this very place in the stream, so they put no earlier change in doubt.
    registry.eras().dateByTransaction();
    follower.reconfigure(Instant.now());
    follower.printMoneyIn(setting.source().moneyLocale());
    registry.eras().endTransaction();
  }

  public void accept(byte[] message, int offset) {
    try {
      Wire in = new Wire(message, offset, text);
      byte kind = in.int8();
      switch (kind) {
        case 'B' -> begin(in);
        case 'C' -> commit(in);
        case 'R' -> routes.learn(Relation.parse(in));
        case 'I', 'U', 'D' -> change(kind, in, message);
        case 'T' -> truncate(in);
        case 'M' -> message(in);
        case 'O', 'Y' -> {} // An origin, or the name of a type.
        default -> throw new IllegalArgumentException("its kind is unknown");
      }
    } catch (BufferUnderflowException | IllegalArgumentException e) {
      throw LockstepException.external(
          "the replication stream holds a malformed message: "
              + requireNonNullElse(e.getMessage(), "it ends too early"),
          "connect to PostgreSQL itself, with no pooler or proxy in between",
          e);
    }
  }

  /** The stream has had every transaction up to this position. */
  public void caughtUp(long lsn) {
    if (transaction == null) {
      replay.passed(lsn);
      position = Math.max(position, lsn);
    }
  }

  /** Whether a batch can end here. Until the replay is through, the source may be the wrong one. */
  public boolean isAtBoundary() {
    return transaction == null && position > last.position();
  }

  /** Whether the batch holds anything but a position. */
  public boolean hasNews() {
    return awaited
        || registry.sequence() != last.sequence()
        || registry.revision() != lastRevision
        || ignored != last.ignoredMessages();
  }

  /** Whether someone is waiting for the batch to end. */
  public boolean isAwaited() {
    return awaited;
  }

  public boolean isStopped() {
    return stopped;
  }

  public long unrecordedBytes() {
    return position - last.position();
  }

  public long rows() {
    return rows;
  }

  public long ignoredMessages() {
    return ignored;
  }

  /** When the transaction that is being read committed, or else the last one. */
  public @Nullable Instant commitTime() {
    SourceCommit commit = transaction == null ? lastCommit : transaction;
    return commit == null ? null : commit.time();
  }

  /** See {@link Registry#prune}. */
  public void prune(Round round, Predicate<MirroredTable> expired, Instant retainedSince) {
    awaited |= registry.prune(round, expired, retainedSince);
  }

  /** Must come before each {@link #endBatch}, and may itself bring news. See {@link Gaps}. */
  public void lookForGaps() {
    gaps.check(last);
  }

  public Ended endBatch() {
    chunks.end(registry.batch());
    last = registry.end(history, position, lastCommit, ignored);
    lastRevision = registry.revision();
    awaited = false;
    out.accept(new CaptureEvent.End(last));
    Ended ended = new Ended(last, List.copyOf(notesRead));
    notesRead.clear();
    return ended;
  }

  private void begin(Wire in) {
    if (transaction != null) {
      throw new IllegalArgumentException("a transaction began inside another");
    }
    long lsn = in.int64();
    Instant time = in.time();
    transaction = new SourceCommit(lsn, in.oid(), time);
    skipping = replay.skips(transaction);
    ddl.beginTransaction();
    if (!skipping) {
      registry.eras().beginTransaction(time);
    }
  }

  private void commit(Wire in) {
    in.int8();
    if (in.int64() != current().lsn()) {
      throw new IllegalArgumentException("a commit is not that of its transaction");
    }
    position = Math.max(position, in.int64());
    ignored += decoder.endTransaction();
    if (!skipping) {
      registry.eras().endTransaction();
    }
    transaction = null;
  }

  /** Notes that the transaction holds something, and returns whether that is new to the lake. */
  private boolean counts() {
    if (skipping) {
      replay.skipped(current());
    } else {
      lastCommit = current();
    }
    return !skipping;
  }

  @SuppressWarnings("NullAway") // Java 17's class files lose the nullness of a type argument.
  private void change(byte kind, Wire in, byte[] message) {
    if (!counts()) {
      return;
    }
    Routes.Route route = routes.of(in.oid());
    if (!route.isVoucher()) {
      route.add(kind, current(), message, in.position());
      rows++;
    } else if (kind == 'I') {
      decoder.voucher(in.tuple()).ifPresent(vouched -> ddl.reported(vouched, current()));
    }
  }

  private void truncate(Wire in) {
    int count = in.int32();
    boolean cascade = (in.int8() & TRUNCATE_CASCADE) != 0;
    List<Long> leaves = new ArrayList<>();
    while (leaves.size() < count) {
      leaves.add(in.oid());
    }
    if (counts()) {
      ddl.truncated(leaves, cascade, current());
    }
  }

  private void message(Wire in) {
    boolean transactional = in.int8() == 1;
    long lsn = in.int64();
    String prefix = in.text();
    if (!transactional) {
      ignored += prefix.equals(DdlDecoder.PREFIX) && lsn > position ? 1 : 0;
      caughtUp(lsn);
    } else if (!counts()) {
      return;
    } else if (prefix.equals(DdlDecoder.PREFIX)) {
      decoder.message(in.counted());
    } else if (prefix.equals(notes.prefix())) {
      ownMessage(new String(in.counted(), UTF_8));
    }
  }

  private void ownMessage(String message) {
    if (Notes.isSignal(message)) {
      stopped |= Notes.stops(message, stopToken);
      awaited = true;
      return;
    }
    Note note = notesRead.contains(message) ? null : notes.read(message).orElse(null);
    if (note == null) {
      ignored++;
      return;
    }
    notesRead.add(message);
    // A batch that ends a copy stores every table's description, so the copies of a long queue
    // share one.
    awaited |=
        !(note instanceof Note.Copied copy
            && registry.reloads().isOneOfManyFirstCopies(copy.table()));
    if (note instanceof Note.Observed observed && observed.history() == history.number()) {
      ddl.observed(observed.change(), current());
    } else if (note instanceof Note.Copied copied) {
      registry.reloads().install(copied);
    } else if (note instanceof Note.CopyFailed failed) {
      registry.reloads().fail(failed);
    } else if (note instanceof Note.Recopy recopy) {
      registry.reloads().recopy(recopy);
    } else if (note instanceof Note.Resync resync) {
      follower.resync(resync.tables());
    } else if (note instanceof Note.Commented commented
        && commented.history() == history.number()) {
      follower.comment(commented.comments());
    } else if (note instanceof Note.Purge purge) {
      follower.purge(purge.tables());
    }
  }

  private void mark(MirroredTable table, byte kind, long leaf, long sequence) {
    routes.mark(table, kind, leaf, sequence, current());
  }

  private SourceCommit current() {
    if (transaction == null) {
      throw new IllegalArgumentException("a change came outside a transaction");
    }
    return transaction;
  }
}
