package dev.lockstep.job.flink;

import dev.lockstep.error.LockstepException;
import dev.lockstep.job.config.MirrorConfig;
import dev.lockstep.job.config.PortableConfig;
import dev.lockstep.job.sql.Queries;
import dev.lockstep.sink.lake.Threads;
import java.sql.SQLException;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs a failure in one line, and tells Flink whether a restart can help. */
final class Failures {
  private static final Logger LOG = LoggerFactory.getLogger(Failures.class);

  private Failures() {}

  static MirrorConfig resolve(PortableConfig config) {
    try {
      return config.resolve();
    } catch (LockstepException e) {
      throw new SuppressRestartsException(e);
    }
  }

  static RuntimeException forFlink(MirrorConfig config, Throwable thrown) {
    if (Thread.currentThread().isInterrupted()) {
      return Threads.interrupted();
    }
    LOG.debug("a part of the job failed", thrown);
    LockstepException failure =
        LockstepException.in(thrown).orElseGet(() -> explain(config, thrown));
    if (failure.kind() != LockstepException.Kind.EXTERNAL) {
      return new SuppressRestartsException(failure);
    }
    LOG.warn("{}", failure.summary());
    return failure;
  }

  private static LockstepException explain(MirrorConfig config, Throwable thrown) {
    if (thrown instanceof SQLException sql) {
      return Queries.failure("the source failed", sql);
    } else if (thrown instanceof OutOfMemoryError) {
      return LockstepException.refused(
          "the job ran out of memory", "give it more heap: several large rows at once may not fit");
    } else if (thrown instanceof Error
        || thrown instanceof NullPointerException
        || thrown instanceof ClassCastException
        || thrown instanceof IndexOutOfBoundsException) {
      LOG.error("this is a bug in Lockstep", thrown);
      return LockstepException.external(
          "a part of the job crashed: " + thrown, "please report it, with the log", thrown);
    }
    return config.lake().failure("the lake failed", thrown);
  }
}
