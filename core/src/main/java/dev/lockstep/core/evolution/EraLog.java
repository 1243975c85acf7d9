package dev.lockstep.core.evolution;

import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.CopyRequest;
import dev.lockstep.core.state.Era;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.SourceCommit;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Notes in a table's past each change that a query of an earlier moment has to know of. */
public final class EraLog {
  private Instant time;
  private boolean dated;

  EraLog(@Nullable SourceCommit last) {
    time = last == null ? Instant.EPOCH : last.time();
  }

  public void beginTransaction(Instant commitTime) {
    time = commitTime;
  }

  /** The source has reported what follows in the very transaction that did it. */
  public void dateByTransaction() {
    dated = true;
  }

  /** What follows happens after the last commit. */
  public void endTransaction() {
    time = time.plus(1, ChronoUnit.MICROS);
    dated = false;
  }

  /**
   * Returns the table, with a new era if it needs one.
   *
   * @param sequence the number of the last change
   */
  MirroredTable follow(@Nullable MirroredTable before, MirroredTable table, long sequence) {
    List<Era> eras = new ArrayList<>(table.past().eras());
    if (!dated && before != null && isDoubtedAnew(before, table)) {
      // These changes may have been lost before the gap that the table is in already.
      for (int i = eras.size() - 1; i >= 0 && eras.get(i).wholeAfter() == null; i--) {
        eras.set(i, eras.get(i).undated());
      }
    }
    Era last = eras.isEmpty() ? null : eras.get(eras.size() - 1);
    LakeName name = table.droppedAt() == null ? table.name() : null;
    int version = table.shape().current();
    List<String> columns = table.columns().stream().map(Column::name).toList();
    Long wholeAfter = wholeAfter(last, before == null ? table : before, table, sequence);
    if (last == null
        || !last.equals(
            new Era(
                last.after(), last.since(), name, version, columns, wholeAfter, last.dated()))) {
      if (last != null && !last.since().isBefore(time)) {
        // No moment lies between the two, unless the source's clock went back.
        eras.set(
            eras.size() - 1,
            new Era(
                last.after(),
                last.since(),
                name,
                version,
                columns,
                wholeAfter,
                last.dated() && dated));
      } else {
        eras.add(new Era(sequence, time, name, version, columns, wholeAfter, dated));
      }
    }
    return table.withPast(table.past().withEras(eras));
  }

  private static boolean isDoubtedAnew(MirroredTable before, MirroredTable table) {
    CopyRequest old = before.awaited();
    CopyRequest now = table.awaited();
    return old != null
        && now != null
        && !old.whole()
        && (now.whole() || !old.leaves().containsAll(now.leaves()));
  }

  private static @Nullable Long wholeAfter(
      @Nullable Era last, MirroredTable before, MirroredTable table, long sequence) {
    Long earlier = last == null ? null : last.wholeAfter();
    CopyRequest request = table.awaited();
    if (request != null) {
      // A resync by itself loses no change. Any doubt meanwhile renews its request.
      boolean harmless =
          request.kind() == CopyRequest.Kind.RESYNC
              && (before.isComplete() || request.equals(before.awaited()));
      return harmless ? earlier : null;
    }
    return earlier == null ? Long.valueOf(sequence) : earlier;
  }
}
