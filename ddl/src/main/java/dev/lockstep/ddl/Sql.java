package dev.lockstep.ddl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** SQL resources, and the quoting of names and text for PostgreSQL. */
public final class Sql {
  private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{(\\w+)}");

  private Sql() {}

  public static String identifier(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  public static String qualified(String schema, String name) {
    return identifier(schema) + "." + identifier(name);
  }

  /** A string constant that means the same under any {@code standard_conforming_strings}. */
  public static String literal(String text) {
    String quoted = "'" + text.replace("'", "''") + "'";
    return text.contains("\\") ? "E" + quoted.replace("\\", "\\\\") : quoted;
  }

  /** Reads a resource beside a class, and fills its placeholders in one pass. */
  public static String load(Class<?> beside, String name, Map<String, String> values) {
    try (InputStream in = requireNonNull(beside.getResourceAsStream(name + ".sql"), name)) {
      return PLACEHOLDER
          .matcher(new String(in.readAllBytes(), UTF_8))
          .replaceAll(
              at -> Matcher.quoteReplacement(requireNonNull(values.get(at.group(1)), at.group())));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static String load(String name, Map<String, String> values) {
    return load(Sql.class, name, values);
  }
}
