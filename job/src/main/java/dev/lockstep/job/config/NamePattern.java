package dev.lockstep.job.config;

import static java.util.stream.Collectors.joining;

import dev.lockstep.error.LockstepException;
import java.util.Arrays;
import java.util.regex.Pattern;

/**
 * A name as the config writes it. In double quotes it is exact, as in SQL. Without them {@code *}
 * stands for any text and letter case is ignored.
 */
public final class NamePattern {
  static final String SYNTAX = "\"(?:[^\"]|\"\")++\"|[^\".]+";

  private final String text;
  private final boolean quoted;
  private final Pattern pattern;

  private NamePattern(String text, boolean quoted) {
    this.text = text;
    this.quoted = quoted;
    this.pattern =
        quoted
            ? Pattern.compile(text, Pattern.LITERAL)
            : Pattern.compile(
                Arrays.stream(text.split("\\*+", -1)).map(Pattern::quote).collect(joining(".*")),
                Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE | Pattern.DOTALL);
  }

  static NamePattern parse(String written) {
    String name = written.strip();
    if (!name.matches(SYNTAX)) {
      throw LockstepException.usage(
          Setting.quote(written) + " is not a name",
          "a name with a dot goes in double quotes, inside YAML's single ones: '\"a.b\"'");
    }
    return name.startsWith("\"")
        ? new NamePattern(name.substring(1, name.length() - 1).replace("\"\"", "\""), true)
        : new NamePattern(name, false);
  }

  public boolean matches(String name) {
    return pattern.matcher(name).matches();
  }

  public boolean isLiteral() {
    return quoted || !text.contains("*");
  }

  /** The name without its quotes. */
  String text() {
    return text;
  }

  @Override
  public String toString() {
    return quoted ? '"' + text.replace("\"", "\"\"") + '"' : text;
  }
}
