package dev.lockstep.cli;

import dev.lockstep.cli.query.Format;
import dev.lockstep.cli.query.LakeQuery;
import dev.lockstep.error.LockstepException;
import dev.lockstep.job.config.MirrorConfig;
import dev.lockstep.job.config.PortableConfig;
import dev.lockstep.sink.lake.Lake;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "query",
    description = "Queries targets, live views and change feeds with embedded DuckDB.")
final class QueryCommand extends MirrorCommand {
  /** Beyond the visibility delay, for which a view refuses after its columns have changed. */
  private static final Duration PATIENCE = Duration.ofSeconds(8);

  @Option(names = "--format", paramLabel = "FORMAT", description = "table (default), csv or json")
  private Format format = Format.TABLE;

  @Option(
      names = "--cache-mib",
      paramLabel = "N",
      description = "Local disk space for the files of a remote lake. Default: ${DEFAULT-VALUE}")
  private int cacheMib = LakeQuery.DEFAULT_CACHE_MIB;

  @Parameters(paramLabel = "SQL", description = "Such as 'SELECT count(*) FROM public_live.orders'")
  private String sql = "";

  @Override
  int execute(PortableConfig portable, MirrorConfig config) {
    if (!Lake.exists(config.lake())) {
      throw LockstepException.refused(
          "the mirror " + config.name() + " has not started yet",
          "run `" + commandLine("sync") + "`");
    }
    try (Lake lake = Lake.open(config.lake());
        LakeQuery query = new LakeQuery(lake, cacheMib, config.visibilityDelay().plus(PATIENCE))) {
      format.print(query, sql, out());
    }
    return 0;
  }
}
