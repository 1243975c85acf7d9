package dev.lockstep.branch;

import dev.lockstep.error.LockstepException;
import dev.lockstep.job.config.BranchConfig;
import dev.lockstep.job.config.SourceConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Copies a database as one snapshot sees it, with PostgreSQL's own programs. */
final class Dump {
  private static final String BIN_VARIABLE = "LOCKSTEP_PG_BIN";

  private Dump() {}

  static void copy(SourceConfig from, int majorVersion, String snapshot, SourceConfig to) {
    try {
      Path log = Files.createTempFile("lockstep-dump", ".log");
      try {
        List<Process> programs =
            ProcessBuilder.startPipeline(
                List.of(
                    program(
                        from,
                        majorVersion,
                        log,
                        "pg_dump",
                        "--format=custom",
                        "--compress=0",
                        "--no-publications",
                        "--no-subscriptions",
                        "--snapshot=" + snapshot),
                    // With an empty name it connects as the environment says, rather than printing
                    // a script.
                    program(to, majorVersion, log, "pg_restore", "--exit-on-error", "--dbname=")
                        .redirectOutput(ProcessBuilder.Redirect.DISCARD)));
        if (programs.stream().mapToInt(program -> program.onExit().join().exitValue()).sum() != 0) {
          throw failure(Files.readString(log).strip(), majorVersion);
        }
      } finally {
        Files.delete(log);
      }
    } catch (IOException e) {
      throw failure(String.valueOf(e.getMessage()), majorVersion);
    }
  }

  private static ProcessBuilder program(
      SourceConfig database, int majorVersion, Path log, String name, String... options) {
    String path =
        Stream.concat(
                Stream.ofNullable(System.getenv(BIN_VARIABLE)),
                Stream.of(
                    "/usr/lib/postgresql/" + majorVersion + "/bin",
                    "/usr/pgsql-" + majorVersion + "/bin"))
            .map(folder -> Path.of(folder, name))
            .filter(Files::isExecutable)
            .map(Path::toString)
            .findFirst()
            .orElse(name);
    ProcessBuilder builder =
        new ProcessBuilder(
            Stream.concat(Stream.of(path, "--no-password"), Stream.of(options)).toList());
    builder.environment().putAll(BranchConfig.libpqEnvironment(database));
    return builder.redirectError(ProcessBuilder.Redirect.appendTo(log.toFile()));
  }

  private static LockstepException failure(String reason, int majorVersion) {
    return LockstepException.external(
        "the parent could not be copied: " + reason,
        "pg_dump and pg_restore "
            + majorVersion
            + " or later must be on the PATH or in "
            + BIN_VARIABLE
            + "; or make the copy yourself, and use --adopt",
        null);
  }
}
