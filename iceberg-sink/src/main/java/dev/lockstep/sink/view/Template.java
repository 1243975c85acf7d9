package dev.lockstep.sink.view;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** SQL from a resource, with a {@code {name}} for each part that is filled in. */
final class Template {
  private static final Pattern HOLE = Pattern.compile("\\{(\\w+)}");

  private final String text;

  Template(String resource) {
    try (InputStream stream = requireNonNull(Template.class.getResourceAsStream(resource))) {
      text =
          new String(stream.readAllBytes(), UTF_8)
              .lines()
              .filter(line -> !line.strip().startsWith("--"))
              .collect(joining("\n"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Fills every hole in one pass, so that braces in a part stay as they are. */
  String fill(Map<String, ?> parts) {
    return HOLE.matcher(text).replaceAll(hole -> part(parts, hole));
  }

  private static String part(Map<String, ?> parts, MatchResult hole) {
    return Matcher.quoteReplacement(
        requireNonNull(parts.get(hole.group(1)), hole.group()).toString());
  }
}
