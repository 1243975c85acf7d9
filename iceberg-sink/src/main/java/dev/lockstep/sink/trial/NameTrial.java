package dev.lockstep.sink.trial;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.NameLimits;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.Refusals;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.util.Tasks;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds a catalog's {@link NameLimits}. Catalogs refuse in many ways, so any failure that comes
 * twice and is no outage counts as a limit. That is safe, as a mirror that keeps to one works on
 * every catalog.
 */
public final class NameTrial {
  private static final Logger LOG = LoggerFactory.getLogger(NameTrial.class);

  private NameTrial() {}

  /**
   * @throws LockstepException if the catalog renames no table at all
   */
  public static NameLimits run(Lake lake) {
    if (lake.catalog().getClass() == JdbcCatalog.class) {
      return NameLimits.NONE;
    }
    lake.ensureNamespace(lake.namespace());
    try (ScratchTables scratch = new ScratchTables(lake)) {
      scratch.create(scratch.id(""));
      return run(lake, scratch, scratch.id(""));
    }
  }

  /** Leaves the table under its name. */
  static NameLimits run(Lake lake, ScratchTables scratch, TableIdentifier id) {
    try {
      scratch.rename(id, scratch.id("_renamed"));
    } catch (RuntimeException e) {
      if (!Refusals.is(e)) {
        throw e;
      }
      throw LockstepException.refused(
          "cannot rename a table, which each target needs: " + lake.settings().reasons(e),
          "let these credentials rename tables; for Glue, use type: glue and not its REST endpoint");
    }
    scratch.rename(scratch.id("_renamed"), id);
    Namespace other = Namespace.of(lake.namespace() + "_" + id.name());
    return new NameLimits(
        !renames(lake, scratch, id, scratch.id("_é表")),
        !renames(lake, scratch, id, TableIdentifier.of(other, id.name())));
  }

  private static boolean renames(
      Lake lake, ScratchTables scratch, TableIdentifier from, TableIdentifier to) {
    try {
      Tasks.foreach(to)
          .retry(1)
          .exponentialBackoff(200, 200, Long.MAX_VALUE, 1)
          .shouldRetryTest(e -> !(e instanceof RuntimeException failure && Refusals.is(failure)))
          .run(id -> scratch.rename(from, id));
    } catch (RuntimeException e) {
      Threads.throwIfInterrupted();
      if (Refusals.isOutage(e)) {
        throw e;
      }
      LOG.info(
          "the mirror will do without such renames as to {}: {}", to, lake.settings().reasons(e));
      return false;
    }
    scratch.rename(to, from);
    return true;
  }
}
