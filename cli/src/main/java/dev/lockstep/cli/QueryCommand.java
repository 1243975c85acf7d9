package dev.lockstep.cli;

import dev.lockstep.cli.query.AsOf;
import dev.lockstep.cli.query.Format;
import dev.lockstep.cli.query.LakeQuery;
import dev.lockstep.cli.query.Prompt;
import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.error.Spelling;
import dev.lockstep.job.CatchUp;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.config.PortableConfig;
import dev.lockstep.mirror.task.Diagnosis;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.past.Moment;
import dev.lockstep.sink.past.Tags;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Stack;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;
import picocli.CommandLine.Command;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "query",
    preprocessor = QueryCommand.LeadingComment.class,
    description = "Queries targets, live views and change feeds with embedded DuckDB.")
final class QueryCommand extends MirrorCommand {
  /** Beyond the visibility delay, for which a view refuses after its table is renamed. */
  private static final Duration VIEW_TIMEOUT = Duration.ofSeconds(8);

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "table (default), csv, json, or copy for PostgreSQL's COPY")
  private Format format = Format.TABLE;

  @Option(
      names = "--cache-mib",
      paramLabel = "N",
      description = "Local disk space for the files of a remote lake. Default: ${DEFAULT-VALUE}")
  private int cacheMib = LakeQuery.DEFAULT_CACHE_MIB;

  @Option(
      names = "--as-of",
      paramLabel = "TIME|TAG",
      description = "See the tables as they were, such as at '2026-03-01 14:30' or '10m ago'.")
  private @Nullable String asOf;

  @Option(
      names = {"-f", "--file"},
      paramLabel = "FILE",
      description = "Read the statement from a file.")
  private @Nullable Path file;

  @Parameters(
      paramLabel = "SQL",
      arity = "0..1",
      description =
          "Such as 'SELECT count(*) FROM public_live.orders'. Without it: standard input, or a shell on a terminal.")
  private @Nullable String sql;

  @Override
  int execute(PortableConfig portable, MirrorConfig config) {
    if (sql != null && file != null) {
      throw LockstepException.usage("there is both a statement and a file", "give one of the two");
    }
    requireStarted(config);
    try (Lake lake = Lake.open(config.lake());
        LakeQuery query =
            new LakeQuery(lake, cacheMib, config.visibilityDelay().plus(VIEW_TIMEOUT))) {
      if (asOf != null) {
        query.asOf(moment(asOf, config, lake));
      }
      if (sql == null && file == null && Prompt.isOnTerminal()) {
        converse(query, config);
      } else {
        print(query, sql == null || sql.equals("-") ? read() : sql);
      }
    }
    if (out().checkError()) {
      throw LockstepException.external(
          "the result could not be written to its end",
          "make room on the disk, or see why the program that reads it stopped",
          null);
    }
    return 0;
  }

  private void print(LakeQuery query, String statement) {
    format.print(query, statement, format.isRaw() ? data() : out());
  }

  private static AsOf moment(String text, MirrorConfig config, Lake lake) {
    if (new Tags(lake).find(text).isPresent()) {
      return new AsOf.Tag(text);
    }
    Instant time =
        Times.parse(text, Instant.now())
            .orElseThrow(
                () ->
                    LockstepException.usage(
                        Spelling.quote(text) + " is neither a tag nor a time", Times.examples()));
    // An idle source makes no batch, so only a new one shows that nothing has happened since.
    if (time.isAfter(Moment.lastBatch(lake).end().commitTime())) {
      CatchUp.ifRunning(config, lake);
    }
    return new AsOf.Time(time);
  }

  private String read() {
    try (InputStream in = file == null ? System.in : Files.newInputStream(file)) {
      StringWriter text = new StringWriter();
      // This reader follows a byte order mark, whatever the text is.
      new YamlUnicodeReader(in).transferTo(text);
      return text.toString();
    } catch (IOException e) {
      throw LockstepException.usage(
          "cannot read the statement: " + e, "give a file in UTF-8 that you can read");
    }
  }

  private void converse(LakeQuery query, MirrorConfig config) {
    Path history = Path.of(System.getProperty("user.home"), ".lockstep_history");
    try (Terminal terminal = TerminalBuilder.terminal()) {
      Prompt prompt = new Prompt(terminal, query, history);
      Thread shell = Thread.currentThread();
      terminal.handle(
          Terminal.Signal.INT,
          signal -> {
            shell.interrupt();
            query.cancel();
          });
      out()
          .println(
              "End a statement with ; and leave with Ctrl-D. Tab completes names. Try SHOW TABLES;");
      for (Optional<String> next = prompt.next(config.name());
          next.isPresent();
          next = prompt.next(config.name())) {
        try {
          print(query, next.get());
          out().flush();
        } catch (RuntimeException e) {
          if (shell.isInterrupted()) {
            err().println("Cancelled.");
          } else {
            Errors.report(Diagnosis.of(e, config.lake()), err());
          }
        }
        Thread.interrupted();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Keeps SQL that begins with a comment from being taken for an option. */
  static final class LeadingComment implements IParameterPreprocessor {
    @Override
    public boolean preprocess(
        Stack<String> words, CommandSpec command, ArgSpec argument, Map<String, Object> info) {
      words.replaceAll(word -> word.startsWith("--") && word.contains("\n") ? " " + word : word);
      return false;
    }
  }
}
