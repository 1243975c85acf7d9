package dev.lockstep.sink.lake;

import dev.lockstep.core.error.LockstepException;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/**
 * The right to work on a mirror's lake, which one planner has at a time.
 *
 * <p>The slot decides between jobs, but only capture reads it, and a job that wakes from a freeze
 * takes a while to learn that it has lost it. So capture writes its job's id into {@code batches}
 * once it holds the slot, and that job's planner then writes its own. Each commit, rename and
 * deletion of the planner and its tasks first checks that both are still there.
 *
 * @param planner new at each start of the planner, which ends the tasks of the one before
 */
public record Term(String job, String planner) {
  private static final String JOB_PROPERTY = "lockstep.job";
  private static final String PLANNER_PROPERTY = "lockstep.planner";

  /** Ends the term of any other job. Only the holder of the slot may call this. */
  public static void claim(Lake lake, String job) {
    if (!job.equals(lake.batches().properties().get(JOB_PROPERTY))) {
      lake.batches().changeProperties(edit -> edit.setProperty(JOB_PROPERTY, job));
    }
  }

  /** Begins a term, unless this job has yet to hold the slot, or has lost it to another. */
  public static Optional<Term> begin(Lake lake, String job) {
    if (!job.equals(lake.batches().properties().get(JOB_PROPERTY))) {
      return Optional.empty();
    }
    Term term = new Term(job, UUID.randomUUID().toString());
    lake.batches().changeProperties(edit -> edit.setProperty(PLANNER_PROPERTY, term.planner()));
    return Optional.of(term);
  }

  /** Whether it had ended when the latest batch was last read from this lake. */
  public boolean hasEnded(Lake lake) {
    return !isIn(lake.batches().lastSeenProperties());
  }

  boolean isIn(Map<String, String> properties) {
    return job.equals(properties.get(JOB_PROPERTY))
        && planner.equals(properties.get(PLANNER_PROPERTY));
  }

  public static LockstepException ended() {
    return LockstepException.external(
        "another job has taken this mirror over", "run only one job for each mirror", null);
  }
}
