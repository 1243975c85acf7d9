package dev.lockstep.mirror.apply;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.mirror.task.Lane;
import dev.lockstep.mirror.task.Task;
import dev.lockstep.mirror.task.TaskContext;
import dev.lockstep.sink.lake.LakeSettings;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One turn of upkeep. A failure is only logged, as its next turn comes anyway.
 *
 * @param table the id of the table, or {@link #NO_TABLE}
 * @param sweep whether to search for orphan files too
 */
public record UpkeepTask(Subject subject, int table, boolean sweep) implements Task<Boolean> {
  /** The table of a task whose subject is the mirror. */
  public static final int NO_TABLE = 0;

  private static final Logger LOG = LoggerFactory.getLogger(UpkeepTask.class);

  /** What is kept in order. */
  public enum Subject {
    TARGET,
    CHANGELOG,
    MIRROR
  }

  /** Returns whether it succeeded. */
  @Override
  public Boolean run(TaskContext context) {
    try {
      switch (subject) {
        case TARGET -> context.upkeep().target(table, sweep);
        case CHANGELOG -> context.upkeep().changelog(table);
        case MIRROR -> context.upkeep().mirror(sweep);
      }
      return true;
    } catch (RuntimeException | OutOfMemoryError e) {
      Threads.throwIfInterrupted();
      LOG.debug("upkeep failed", e);
      LakeSettings lake = context.config().lake();
      LOG.warn("{}", lake.failure("upkeep has to wait for its next turn", e).getMessage());
      return false;
    }
  }

  @Override
  public Class<Boolean> resultType() {
    return Boolean.class;
  }

  @Override
  public Lane lane() {
    return Lane.PLANNED;
  }
}
