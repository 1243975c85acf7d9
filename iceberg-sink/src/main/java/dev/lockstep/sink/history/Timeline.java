package dev.lockstep.sink.history;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Turns the sorted events of each key into versions. Only the state in which a transaction leaves a
 * row counts, and only if it differs from the one before.
 */
final class Timeline {
  /** Takes what becomes of the versions. Their times are in microseconds. */
  interface Versions {
    /** A stored row is no longer current as it is. */
    void supersede(Event stored);

    void write(byte[] values, long leaf, long from, @Nullable Long to);
  }

  /**
   * @param leaf 0 for all rows
   */
  record Truncate(long sequence, long time, long leaf) {}

  private final RowBytes rows;
  private final List<Truncate> truncates;
  private final long endTime;
  private final boolean hasFinalRows;
  private final Versions versions;

  private @Nullable Event last;
  private @Nullable Event stored;
  private byte[] current = RowBytes.NO_ROW;
  private long since;
  private byte[] pending = RowBytes.NO_ROW;
  private long pendingTime;
  private byte[] lastValues = RowBytes.NO_ROW;
  private int nextTruncate;

  /**
   * @param truncates in their order
   * @param hasFinalRows whether the target's rows are among the events, so that a key without one
   *     has no row at the end
   */
  Timeline(
      RowBytes rows,
      List<Truncate> truncates,
      long endTime,
      boolean hasFinalRows,
      Versions versions) {
    this.rows = rows;
    this.truncates = truncates;
    this.endTime = endTime;
    this.hasFinalRows = hasFinalRows;
    this.versions = versions;
  }

  void add(Event event) {
    if (last != null && !Arrays.equals(last.key(), event.key())) {
      endKey();
    }
    last = event;
    if (event.order() == Event.STORED) {
      addStored(event);
      return;
    }
    passTruncates(event.order(), event.leaf());
    if (event.unchanged().isEmpty()) {
      become(event.values(), event.time());
    } else if (lastValues.length > 0) {
      become(rows.completed(event, lastValues), event.time());
    }
  }

  /** Must follow the last event. */
  void endKey() {
    if (last == null) {
      return;
    }
    passTruncates(Event.FINAL, last.leaf());
    if (hasFinalRows && last.order() != Event.FINAL) {
      become(RowBytes.NO_ROW, endTime);
    }
    commit();
    if (stored == null && current.length > 0) {
      versions.write(current, last.leaf(), since, null);
    }
    last = null;
    stored = null;
    current = RowBytes.NO_ROW;
    pending = RowBytes.NO_ROW;
    lastValues = RowBytes.NO_ROW;
    nextTruncate = 0;
  }

  /** Rows that were current under an earlier key may share today's. All but one end. */
  private void addStored(Event row) {
    if (stored == null) {
      stored = row;
      current = row.values();
      pending = current;
      lastValues = current;
      since = row.time();
    } else {
      versions.supersede(row);
      versions.write(row.values(), row.leaf(), row.time(), Math.max(row.time(), endTime));
    }
  }

  private void passTruncates(long order, long leaf) {
    for (;
        nextTruncate < truncates.size() && truncates.get(nextTruncate).sequence() < order;
        nextTruncate++) {
      Truncate truncate = truncates.get(nextTruncate);
      if (truncate.leaf() == 0 || truncate.leaf() == leaf) {
        become(RowBytes.NO_ROW, truncate.time());
      }
    }
  }

  /** Two transactions that change one row cannot commit in the same microsecond. */
  private void become(byte[] values, long time) {
    if (time != pendingTime) {
      commit();
    }
    pending = values;
    pendingTime = time;
    lastValues = values.length > 0 ? values : lastValues;
  }

  private void commit() {
    if (Arrays.equals(pending, current)) {
      return;
    }
    if (stored != null) {
      versions.supersede(stored);
      stored = null;
    }
    long end = current.length == 0 ? pendingTime : Math.max(since, pendingTime);
    if (current.length > 0 && since != pendingTime) {
      versions.write(current, requireNonNull(last).leaf(), since, end);
    }
    current = pending;
    since = end;
  }
}
