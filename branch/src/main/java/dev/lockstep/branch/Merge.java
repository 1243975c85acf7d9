package dev.lockstep.branch;

import java.time.Instant;
import java.util.List;

/**
 * One merge, as the history keeps it.
 *
 * @param conflicts those that it met, with their resolutions
 */
public record Merge(
    String mergeId,
    Status status,
    String sourceBranch,
    String targetBranch,
    Strategy strategy,
    Instant startedAt,
    Span sourceWindow,
    Span targetWindow,
    List<Conflict> conflicts) {

  /** About where in one side's WAL the window starts and ends. */
  public record Span(String from, String to) {}

  Merge with(Status newStatus, List<Conflict> newConflicts) {
    return new Merge(
        mergeId,
        newStatus,
        sourceBranch,
        targetBranch,
        strategy,
        startedAt,
        sourceWindow,
        targetWindow,
        newConflicts);
  }

  /** The conflicts that have no resolution yet. */
  public List<Conflict> unresolved() {
    return conflicts.stream().filter(conflict -> conflict.resolution() == null).toList();
  }
}
