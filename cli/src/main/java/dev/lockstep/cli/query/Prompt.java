package dev.lockstep.cli.query;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jline.reader.EOFError;
import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.ParsedLine;
import org.jline.reader.UserInterruptException;
import org.jline.reader.impl.DefaultParser;
import org.jline.reader.impl.completer.StringsCompleter;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import org.jline.terminal.spi.SystemStream;
import org.jline.terminal.spi.TerminalProvider;

/** Reads statements from a terminal, each up to its semicolon, with a history and completion. */
public final class Prompt {
  private static final List<String> KEYWORDS =
      List.of(
          "SELECT",
          "FROM",
          "WHERE",
          "GROUP",
          "ORDER",
          "JOIN",
          "LIMIT",
          "DESCRIBE",
          "SUMMARIZE",
          "EXPLAIN",
          "SHOW",
          "TABLES");
  private static final Pattern QUIT = Pattern.compile("(?i)\\s*(\\\\q|\\.?(quit|exit))[\\s;]*");

  private static final Pattern END = Pattern.compile(";\\s*(--[^\\n']*|/\\*.*\\*/)?\\s*$");

  private final LineReader reader;

  public Prompt(Terminal terminal, LakeQuery query, Path history) {
    Set<String> words = new TreeSet<>(KEYWORDS);
    query
        .list()
        .forEach(
            (table, schema) -> {
              words.add(table.toString());
              schema.columns().forEach(column -> words.add(column.name()));
            });
    reader =
        LineReaderBuilder.builder()
            .terminal(terminal)
            .parser(new UpToSemicolon())
            .completer(new StringsCompleter(words))
            .variable(LineReader.HISTORY_FILE, history)
            .variable(LineReader.SECONDARY_PROMPT_PATTERN, "%P > ")
            .option(LineReader.Option.CASE_INSENSITIVE, true)
            .option(LineReader.Option.DISABLE_EVENT_EXPANSION, true)
            .build();
  }

  public static boolean isOnTerminal() {
    try {
      return TerminalProvider.load(TerminalBuilder.PROP_PROVIDER_EXEC)
          .isSystemStream(SystemStream.Input);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The next statement, or nothing once the person has left. */
  public Optional<String> next(String name) {
    while (true) {
      try {
        String statement = reader.readLine(name + "> ");
        if (!statement.isBlank()) {
          return Optional.of(statement).filter(QUIT.asMatchPredicate().negate());
        }
      } catch (UserInterruptException abandoned) {
        // Ctrl-C gives up the statement, and not the session.
      } catch (EndOfFileException left) {
        return Optional.empty();
      }
    }
  }

  private static final class UpToSemicolon extends DefaultParser {
    UpToSemicolon() {
      setEscapeChars(null);
    }

    @Override
    public boolean isDelimiterChar(CharSequence line, int position) {
      return "(),=".indexOf(line.charAt(position)) >= 0 || super.isDelimiterChar(line, position);
    }

    @Override
    public ParsedLine parse(String line, int cursor, ParseContext context) {
      if (context == ParseContext.ACCEPT_LINE
          && !line.isBlank()
          && !END.matcher(line).find()
          && !QUIT.matcher(line).matches()) {
        throw new EOFError(-1, -1, "a statement ends with a semicolon");
      }
      return super.parse(line, cursor, context);
    }
  }
}
