package dev.lockstep.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintWriter;
import java.util.Objects;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ScopeType;

/** The entry point. */
@Command(
    name = "lockstep",
    description = "Mirrors PostgreSQL into Apache Iceberg.",
    synopsisSubcommandLabel = "COMMAND",
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    scope = ScopeType.INHERIT,
    sortOptions = false,
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {"0:done", "1:failed, or differs", "2:wrong usage or config"},
    subcommands = {
      DemoCommand.class,
      InitCommand.class,
      CheckCommand.class,
      SetupCommand.class,
      RunCommand.class,
      SyncCommand.class,
      StatusCommand.class,
      QueryCommand.class,
      ViewsCommand.class,
      TagCommand.class,
      VerifyCommand.class,
      ResyncCommand.class,
      PurgeCommand.class,
      BranchCommand.class,
      DropCommand.class,
    })
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    PrintWriter out = new PrintWriter(System.out, true, UTF_8);
    PrintWriter err = new PrintWriter(System.err, true, UTF_8);
    System.setErr(EscapingWriter.forLog(System.err));
    System.exit(execute(out, err, arguments));
  }

  /** Runs one command in this process, and returns its exit code. */
  public static int execute(PrintWriter out, PrintWriter err, String... arguments) {
    CommandLine completion = new CommandLine(new AutoComplete.GenerateCompletion());
    completion
        .getCommandSpec()
        .usageMessage()
        .description(
            "Prints a completion script for bash and zsh.",
            "Load it with: source <(lockstep completion)");
    PrintWriter errors = new EscapingWriter(err);
    CommandLine commandLine =
        new CommandLine(new Main())
            .addSubcommand("completion", completion)
            .setOut(out)
            .setErr(err)
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setParameterExceptionHandler((wrong, given) -> Errors.report(wrong, errors))
            .setExecutionExceptionHandler(
                (failure, command, parsed) -> Errors.report(failure, errors));
    try {
      if (arguments.length == 0) {
        commandLine.usage(err);
        return Errors.WRONG_USAGE;
      }
      return commandLine.execute(arguments);
    } catch (Error e) {
      // picocli hands only exceptions to its handler.
      return Errors.report(e, errors);
    } finally {
      out.flush();
      err.flush();
    }
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      String version = Main.class.getPackage().getImplementationVersion();
      return new String[] {"lockstep " + Objects.requireNonNullElse(version, "(unpackaged)")};
    }
  }
}
