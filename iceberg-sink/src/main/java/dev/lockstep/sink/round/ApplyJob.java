package dev.lockstep.sink.round;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.retention.Lifetimes;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.selection.TableLayout;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.sink.apply.TableApplier;
import dev.lockstep.sink.history.HistoryApplier;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.part.Limits;
import dev.lockstep.sink.part.Workers;
import dev.lockstep.sink.targets.DivergedException;
import dev.lockstep.sink.targets.HistoryTables;
import dev.lockstep.sink.upkeep.ColumnPurge;
import dev.lockstep.sink.upkeep.Compaction;
import dev.lockstep.sink.upkeep.Erasure;
import dev.lockstep.sink.upkeep.TargetCompactor;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.parquet.io.ParquetDecodingException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One table's part of a round.
 *
 * @param batch cut down to that table
 * @param name the target's name as the last round recorded it
 * @param notBefore the earliest time for its commit: a view that names no snapshot refuses while
 *     its target is ahead of the watermark
 */
public record ApplyJob(
    Batch batch, @Nullable LakeName name, Compaction compaction, Instant notBefore) {
  private static final Logger LOG = LoggerFactory.getLogger(ApplyJob.class);

  public MirroredTable table() {
    return batch.end().tables().get(0);
  }

  /** Never throws for this table's sake: the others go on. */
  public Outcome run(Lake lake, Workers workers, TableLayout layout, Lifetimes lifetimes) {
    int id = table().id();
    long started = System.nanoTime();
    try {
      AppliedTable applied =
          new TableApplier(lake, workers, Limits.USUAL)
              .apply(batch, table(), name, layout, lifetimes.erasePeriod() != null, notBefore)
              .map(merged -> finish(lake, workers, layout, merged))
              .orElse(null);
      LOG.debug(
          "merged and compacted {} in {} ms",
          table().name(),
          (System.nanoTime() - started) / 1_000_000);
      return new Outcome(id, applied, null, false);
    } catch (RuntimeException | OutOfMemoryError e) {
      Threads.throwIfInterrupted();
      LOG.debug("cannot apply {}", table().name(), e);
      Optional<String> divergence = divergence(lake, e);
      String failure =
          divergence.orElseGet(
              () -> lake.settings().failure("its target cannot be written", e).summary());
      return new Outcome(id, null, failure, divergence.isPresent());
    }
  }

  /** Why only a new copy can make the target right, if that is what a failure says. */
  public static Optional<String> divergence(Lake lake, Throwable failure) {
    if (failure instanceof DivergedException) {
      return Optional.ofNullable(failure.getMessage());
    }
    return Optional.of(failure)
        .filter(ApplyJob::isDamage)
        .map(damage -> lake.settings().failure("one of its files is missing or damaged", damage))
        .map(Throwable::getMessage);
  }

  private static boolean isDamage(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
        .anyMatch(
            cause ->
                cause instanceof NotFoundException
                    || cause instanceof ParquetDecodingException
                    || String.valueOf(cause.getMessage()).contains("not a Parquet file"));
  }

  private AppliedTable finish(Lake lake, Workers workers, TableLayout layout, AppliedTable merged) {
    boolean purges = ColumnPurge.isPending(lake, table(), name);
    if (table().rules().history()
        || (purges && new HistoryTables(lake).find(table().id(), name).isPresent())) {
      try {
        new HistoryApplier(lake, batch, table(), merged).apply(layout.deletes(), purges);
      } catch (RuntimeException e) {
        Threads.throwIfInterrupted();
        // Without its cause it cannot pass for damage to the target, which a copy would mend.
        LockstepException failure = lake.settings().failure("its history", e);
        LOG.debug("cannot write the history of {}", table().name(), e);
        throw LockstepException.external(
            String.valueOf(failure.getMessage()), failure.hint(), null);
      }
    }
    return purges
        ? new TargetCompactor(lake, workers, Limits.USUAL)
            .compact(table(), merged, Compaction.ERASE)
        : compact(lake, workers, merged);
  }

  private AppliedTable compact(Lake lake, Workers workers, AppliedTable merged) {
    AppliedTable compacted = merged;
    String failure = null;
    try {
      compacted =
          new TargetCompactor(lake, workers, Limits.USUAL).compact(table(), merged, compaction);
    } catch (RuntimeException | OutOfMemoryError e) {
      Threads.throwIfInterrupted();
      failure = lake.settings().failure("cannot compact " + table().name(), e).summary();
      LOG.warn("{}", failure);
    }
    if (compaction == Compaction.ERASE) {
      Erasure.report(lake, merged.id(), failure);
    }
    return compacted;
  }
}
