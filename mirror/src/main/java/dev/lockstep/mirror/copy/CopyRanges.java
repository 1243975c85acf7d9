package dev.lockstep.mirror.copy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.mirror.task.Lane;
import dev.lockstep.mirror.task.Task;
import dev.lockstep.mirror.task.TaskContext;
import dev.lockstep.postgres.copy.Range;
import dev.lockstep.postgres.copy.RangeReader;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.postgres.sql.Session;
import dev.lockstep.sink.copy.CopiedRange;
import dev.lockstep.sink.targets.TargetOutput;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * Reads ranges of pages into files in the target's folder, up to the first that fails.
 *
 * @param leaves those that the ranges are in
 * @param weight how many pages each of theirs stands for, with those of its TOAST values
 * @param bytesPerSecond the most to read, or 0 for no limit
 */
record CopyRanges(
    RangeReader.Subject subject,
    TargetOutput.Layout layout,
    Map<Long, TableDescription> leaves,
    List<Range> ranges,
    long weight,
    long bytesPerSecond)
    implements Task<CopyRanges.Result> {
  /**
   * @param failure why the range after the copied ones was not read, if there is such a range
   * @param sqlState of that failure, or null if it is the store's
   */
  record Result(List<CopiedRange> copied, @Nullable String failure, @Nullable String sqlState) {}

  @Override
  public Result run(TaskContext context) {
    List<CopiedRange> copied = new ArrayList<>();
    RateLimit rate = new RateLimit(bytesPerSecond);
    Session session = context.sessions().take();
    try {
      Table target = CopyWriter.target(context, subject.table());
      for (Range range : ranges) {
        copied.add(
            copy(
                context,
                target,
                new RangeReader(session, subject, context.config().readerRules()),
                range,
                rate));
        rate.settle();
      }
      return new Result(copied, null, null);
    } catch (SQLException e) {
      return new Result(copied, Queries.reason(e), requireNonNullElse(e.getSQLState(), "08"));
    } catch (RuntimeException e) {
      Threads.throwIfInterrupted();
      if (LockstepException.in(e).isPresent()) {
        throw e;
      }
      LockstepException failure = context.config().lake().failure("writing its rows failed", e);
      if (failure.kind() != LockstepException.Kind.EXTERNAL) {
        throw failure;
      }
      return new Result(copied, failure.getMessage(), null);
    } finally {
      context.sessions().giveBack(session);
    }
  }

  private CopiedRange copy(
      TaskContext context, Table target, RangeReader reader, Range range, RateLimit rate)
      throws SQLException {
    try (CopyWriter writer =
        new CopyWriter(context.config(), subject.table(), target, layout, range, weight)) {
      reader.read(
          requireNonNull(leaves.get(range.leaf())),
          range,
          (row, bytes) -> {
            writer.write(row);
            rate.read(bytes);
          });
      return writer.finish();
    }
  }

  @Override
  public Class<Result> resultType() {
    return Result.class;
  }

  @Override
  public Lane lane() {
    return Lane.PLANNED;
  }
}
