package dev.lockstep.core.state;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.lockstep.core.json.StoredDocument;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A batch that defines no table anew, stored as its difference from the last one that did. So its
 * size follows the tables that change, and not those that exist.
 *
 * @param base the number of the batch that has the definitions
 * @param totalsByTable those that differ from the base's
 */
@StoredDocument(name = "short-batch")
public record BatchChanges(
    long base,
    long batch,
    long sequence,
    long position,
    @Nullable SourceCommit lastCommit,
    long ignoredMessages,
    Instant committedAt,
    @JsonProperty("tallies") Map<Integer, ChangelogTotals> totalsByTable,
    Map<Integer, List<String>> files,
    List<String> history) {

  /** Another tool may merge the base's file with later ones, which then stay as long as it does. */
  private static final int MOST_BATCHES_PER_BASE = 1024;

  private static final int TOTALS_ALWAYS_CARRIED = 100;

  /** Returns nothing if the batch should be stored whole. */
  public static Optional<BatchChanges> between(Batch base, Batch next) {
    Map<Integer, ChangelogTotals> changed = new TreeMap<>(next.totalsByTable());
    changed.entrySet().removeAll(base.totalsByTable().entrySet());
    Boundary end = next.end();
    BatchChanges changes =
        new BatchChanges(
            base.number(),
            end.batch(),
            end.sequence(),
            end.position(),
            end.lastCommit(),
            end.ignoredMessages(),
            next.committedAt(),
            changed,
            next.files(),
            next.history());
    boolean small =
        changed.size() <= Math.max(TOTALS_ALWAYS_CARRIED, 2 * next.files().size())
            && next.number() - base.number() < MOST_BATCHES_PER_BASE;
    return small && changes.on(base).equals(next) ? Optional.of(changes) : Optional.empty();
  }

  public Batch on(Batch whole) {
    Boundary then = whole.end();
    Map<Integer, ChangelogTotals> totals = new TreeMap<>(whole.totalsByTable());
    totals.putAll(totalsByTable);
    Boundary end =
        new Boundary(
            batch,
            sequence,
            then.history(),
            position,
            lastCommit,
            then.nextTableId(),
            then.tables(),
            ignoredMessages,
            then.basis(),
            then.rules(),
            then.limits());
    return new Batch(end, committedAt, totals, files, history);
  }
}
