package dev.lockstep.postgres.slot;

import static java.util.Objects.requireNonNull;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.postgres.sql.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decodes a backlog through SQL, a slice at a time, on a thread of its own.
 *
 * <p>The server writes a call's rows to a temporary file before it sends any, so a slice is sized
 * to keep that file small. The mirror's slot may move only when the lake has the rows, and would
 * give each slice again with the next. So a temporary copy of it is consumed, which ends with its
 * session.
 */
final class BacklogSlices implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(BacklogSlices.class);
  private static final long FIRST_SLICE_WAL = 96 << 20;
  private static final long MOST_SLICE_WAL = 512 << 20;
  private static final long MOST_REREAD_WAL = 2L << 30;
  private static final long WANTED_FILE_BYTES = 180 << 20;
  private static final int FILE_BYTES_PER_ROW = 48;
  private static final int BLOCK_BYTES = 256 << 10;
  private static final int QUEUED_BYTES =
      (int) Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 16);
  private static final int COPY_HEADER_BYTES = 19;

  /** Before each message. */
  static final int ROW_HEADER_BYTES = 6;

  /**
   * The copy must not take the last slot from another consumer. Nor does it wait for the standbys
   * that the mirror's slot waits for.
   */
  private static final String IS_ALLOWED =
      """
      SELECT (count(*) + 2 <= current_setting('max_replication_slots')::int
              AND coalesce(current_setting('synchronized_standby_slots', true), '') = '')::int
      FROM pg_replication_slots""";

  /**
   * Rows as text may be many times their WAL, so their file needs a limit; a role that may not set
   * one gets the stream.
   */
  private static final String LIMIT_FILE =
      """
      SELECT set_config('temp_file_limit', '250MB', false) FROM pg_settings
      WHERE name = 'temp_file_limit' AND setting::int NOT BETWEEN 0 AND 256000""";

  /** A server that is decoding would not notice that this job has died. */
  static final String WATCH_CLIENT = "SET client_connection_check_interval = '1s'";

  private static final String COPY_SLOT =
      "SELECT slot_name::text FROM pg_copy_logical_replication_slot(?::name, ('lockstep_backlog_' || pg_backend_pid())::name, true)";
  private static final String SLICE =
      """
      COPY (SELECT data FROM pg_logical_slot_get_binary_changes(
        '%s', '%s', NULL, 'proto_version', '1', 'publication_names', '%s', 'messages', 'true'))
      TO STDOUT (FORMAT binary)""";

  /**
   * Some rows, or none at the end of a slice.
   *
   * @param passed up to where the blocks so far have had every transaction
   */
  private record Block(List<byte[]> rows, int bytes, long passed, boolean isLast) {}

  private final Session session;
  private final String publication;
  private final String copy;
  private final long end;
  private final BlockingQueue<Block> blocks = new LinkedBlockingQueue<>();
  private final Semaphore room = new Semaphore(QUEUED_BYTES);
  private final Thread thread = Threads.daemon("lockstep-backlog", this::decode);
  private Iterator<byte[]> current = Collections.emptyIterator();
  private int currentBytes;
  private long passed;
  private boolean over;
  private long reached;
  private volatile @Nullable Throwable failure;

  private BacklogSlices(Session session, String publication, String copy, long from, long end) {
    this.session = session;
    this.publication = publication;
    this.copy = copy;
    this.reached = from;
    this.passed = from;
    this.end = end;
  }

  /** Takes the session over, unless the server cannot spare a slot. */
  static Optional<BacklogSlices> prepare(Session session, String slot, long from, long end)
      throws SQLException {
    if (Queries.number(session.get(), IS_ALLOWED) == 0) {
      return Optional.empty();
    }
    Queries.execute(session.get(), String.join("; ", LIMIT_FILE, WATCH_CLIENT, SlotStream.RAW));
    return Optional.of(
        new BacklogSlices(session, slot, Queries.text(session.get(), COPY_SLOT, slot), from, end));
  }

  void start() {
    thread.start();
  }

  /** Waits for the next row. Returns null at the end of each slice, and of the backlog. */
  byte @Nullable [] next() {
    if (!current.hasNext()) {
      takeBlock();
    }
    return current.hasNext() ? current.next() : null;
  }

  /** Up to where {@link #next} has returned every transaction. */
  long passed() {
    return passed;
  }

  /** Whether no more rows will come, though the backlog's end may not have been passed. */
  boolean isOver() {
    return over;
  }

  @Override
  public void close() {
    thread.interrupt();
    session.abort();
  }

  private void takeBlock() {
    current = Collections.emptyIterator();
    room.release(currentBytes);
    Block block;
    try {
      block = blocks.take();
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    }
    if (block.isLast() && failure instanceof SQLException e) {
      throw Queries.failure("reading the backlog broke off", e);
    } else if (block.isLast() && failure instanceof RuntimeException e) {
      throw e;
    } else if (block.isLast() && failure instanceof Error e) {
      throw e;
    }
    currentBytes = block.bytes();
    current = block.rows().iterator();
    passed = block.passed();
    over = block.isLast();
  }

  private void decode() {
    try (session) {
      Connection connection = session.get();
      for (long wal = FIRST_SLICE_WAL; wal > 0 && reached < end; ) {
        wal = readSlice(connection, wal);
      }
    } catch (SQLException | RuntimeException | Error e) {
      failure = e;
    } catch (InterruptedException closed) {
      failure = Threads.interrupted();
    } finally {
      blocks.add(new Block(List.of(), 0, reached, true));
    }
  }

  /** Returns how much WAL the next slice should span, or 0 to leave the rest to the stream. */
  private long readSlice(Connection connection, long wal)
      throws SQLException, InterruptedException {
    CopyOut slice;
    byte[] first;
    try {
      slice =
          connection
              .unwrap(PGConnection.class)
              .getCopyAPI()
              .copyOut(
                  SLICE.formatted(copy, Boundary.lsn(Math.min(end, reached + wal)), publication));
      first = requireNonNull(slice.readFromCopy());
    } catch (SQLException e) {
      // Such as a file past its limit. Any error ends a temporary slot, so there is no second try.
      LOG.debug("a slice of the backlog failed", e);
      return 0;
    }
    long fileBytes = passOn(Arrays.copyOfRange(first, COPY_HEADER_BYTES, first.length), slice);
    Slot slot = Slot.read(connection, copy).orElseThrow();
    if (slot.confirmed() <= reached) {
      return 0;
    }
    reached = slot.confirmed();
    blocks.add(new Block(List.of(), 0, reached, false));
    // Each call reads again from the start of the oldest transaction that was open.
    boolean rereadsLittle = slot.retainedBytes() - slot.lagBytes() < MOST_REREAD_WAL;
    return rereadsLittle
        ? Math.min(
            MOST_SLICE_WAL, wal * WANTED_FILE_BYTES / Math.max(fileBytes, WANTED_FILE_BYTES / 4))
        : 0;
  }

  /** Returns about how large the slice's file was. */
  private long passOn(byte[] first, CopyOut slice) throws SQLException, InterruptedException {
    long fileBytes = 0;
    List<byte[]> rows = new ArrayList<>();
    long bytes = 0;
    for (byte[] row = first; row != null; row = slice.readFromCopy()) {
      if (row.length > ROW_HEADER_BYTES) { // The trailer is shorter.
        rows.add(row);
        bytes += row.length + FILE_BYTES_PER_ROW;
      }
      if (bytes >= BLOCK_BYTES) {
        enqueue(rows, bytes);
        fileBytes += bytes;
        rows = new ArrayList<>();
        bytes = 0;
      }
    }
    if (!rows.isEmpty()) {
      enqueue(rows, bytes);
    }
    return fileBytes + bytes;
  }

  /** After a row that fills the queue alone, no other is read until the job is done with it. */
  private void enqueue(List<byte[]> rows, long bytes) throws InterruptedException {
    int held = (int) Math.min(bytes, QUEUED_BYTES);
    room.acquire(held);
    blocks.add(new Block(rows, held, reached, false));
    room.acquire(BLOCK_BYTES);
    room.release(BLOCK_BYTES);
  }
}
