package dev.lockstep.cli;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.error.Spelling;
import dev.lockstep.mirror.config.Quantities;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads a time as people type it. One without a zone is in UTC. */
final class Times {
  private static final Pattern AGO = Pattern.compile("(?i)([^/]+?)\\s*ago");
  private static final Pattern TIME =
      Pattern.compile(
          """
          (?ix)
          (?: (?<year>\\d{4}) [-/] (?<month>\\d\\d?) [-/] (?<day>\\d\\d?) | (?<word>today|midnight|yesterday) )?
          (?: [\\sT]* (?<hour>\\d\\d?) : (?<minute>\\d\\d) (?: : (?<second>\\d\\d) (?: [.,] (?<fraction>\\d{1,9}) )? )? )?
          \\s* (?<zone> [-+]\\d\\d? (?: :?\\d\\d )? | [a-z][\\w/+-]* )?""");

  private Times() {}

  static Optional<Instant> parse(String typed, Instant now) {
    String text = typed.strip();
    Matcher ago = AGO.matcher(text);
    Matcher time = TIME.matcher(text);
    if (text.equalsIgnoreCase("now")) {
      return Optional.of(now);
    } else if (ago.matches()) {
      return Optional.of(now.minus(Quantities.duration(ago.group(1))));
    } else if (!time.matches()
        || Stream.of("year", "word", "hour").allMatch(part -> time.group(part) == null)) {
      return Optional.empty();
    }
    try {
      ZoneId zone = zone(requireNonNullElse(time.group("zone"), "Z"));
      return Optional.of(
          day(time, now.atZone(zone).toLocalDate())
              .atTime(timeOfDay(time))
              .atZone(zone)
              .toInstant());
    } catch (DateTimeException e) {
      throw LockstepException.usage(
          Spelling.quote(text) + " is no time: " + e.getMessage(), examples());
    }
  }

  static String examples() {
    return "write 2026-03-01 14:30, 2026-03-01T14:30:00+01:00, yesterday 23:00 or 10m ago; with no zone it is UTC";
  }

  private static ZoneId zone(String text) {
    return ZoneId.of(text.contains("/") ? text : text.toUpperCase(Locale.ROOT));
  }

  private static LocalDate day(Matcher time, LocalDate today) {
    if (time.group("year") != null) {
      return LocalDate.of(number(time, "year"), number(time, "month"), number(time, "day"));
    }
    return "yesterday".equalsIgnoreCase(time.group("word")) ? today.minusDays(1) : today;
  }

  private static LocalTime timeOfDay(Matcher time) {
    String nanos = (requireNonNullElse(time.group("fraction"), "") + "000000000").substring(0, 9);
    return LocalTime.of(
        number(time, "hour"),
        number(time, "minute"),
        number(time, "second"),
        Integer.parseInt(nanos));
  }

  private static int number(Matcher time, String part) {
    return Integer.parseInt(requireNonNullElse(time.group(part), "0"));
  }
}
