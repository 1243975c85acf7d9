package dev.lockstep.sink.round;

import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.sink.upkeep.Compaction;
import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tables to bring up to a batch.
 *
 * @param tables their ids
 * @param showAt no target is committed, and no view replaced, before this time
 */
public record Plan(Batch batch, Set<Integer> tables, Compaction compaction, Instant showAt) {
  /**
   * One table's job, which carries all that it needs: the batch may be trimmed meanwhile.
   *
   * @param target as the last round recorded it
   */
  public ApplyJob job(MirroredTable table, @Nullable AppliedTable target) {
    return new ApplyJob(
        batch.only(table), target == null ? null : target.name(), compaction, showAt);
  }
}
