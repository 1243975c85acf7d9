package dev.lockstep.mirror.config;

import static dev.lockstep.core.error.Spelling.quote;

import dev.lockstep.core.error.LockstepException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations, sizes and counts as people type them. */
public final class Quantities {
  private static final Duration LONGEST = Duration.ofDays(36_500);
  private static final Pattern TERM =
      Pattern.compile("(\\d{1,18}(?:\\.\\d{1,9})?)\\h*([a-z]+)\\h*");
  private static final Pattern SIZE =
      Pattern.compile("(\\d{1,10})\\h*(?:([kmg])(?:i?b)?|b|bytes)?");

  private Quantities() {}

  /** Reads {@code 10s}, {@code 10 s}, {@code 1.5h}, {@code 1h 30m}, {@code 7 days} or ISO 8601. */
  public static Duration duration(String text) {
    String lower = text.toLowerCase(Locale.ROOT);
    if (lower.equals("0")) {
      return Duration.ZERO;
    }
    BigDecimal millis = lower.startsWith("p") ? isoMillis(text) : millis(lower, text);
    if (millis.signum() < 0 || millis.compareTo(BigDecimal.valueOf(LONGEST.toMillis())) > 0) {
      throw LockstepException.usage(quote(text) + " is out of range", "give 0 to 100 years");
    }
    if (millis.stripTrailingZeros().scale() > 0) {
      throw LockstepException.usage(quote(text) + " is too fine", "give whole milliseconds");
    }
    return Duration.ofMillis(millis.longValueExact());
  }

  private static BigDecimal millis(String lower, String text) {
    BigDecimal sum = BigDecimal.ZERO;
    Matcher term = TERM.matcher(lower);
    do {
      if (!term.lookingAt()) {
        throw notADuration(text);
      }
      ChronoUnit unit =
          switch (term.group(2)) {
            case "ms", "milli", "millis", "millisecond", "milliseconds" -> ChronoUnit.MILLIS;
            case "s", "sec", "secs", "second", "seconds" -> ChronoUnit.SECONDS;
            case "m", "min", "mins", "minute", "minutes" -> ChronoUnit.MINUTES;
            case "h", "hr", "hrs", "hour", "hours" -> ChronoUnit.HOURS;
            case "d", "day", "days" -> ChronoUnit.DAYS;
            case "w", "week", "weeks" -> ChronoUnit.WEEKS;
            default -> throw notADuration(text);
          };
      BigDecimal unitMillis = BigDecimal.valueOf(unit.getDuration().toMillis());
      sum = sum.add(new BigDecimal(term.group(1)).multiply(unitMillis));
      term.region(term.end(), lower.length());
    } while (term.regionStart() < lower.length());
    return sum;
  }

  private static BigDecimal isoMillis(String text) {
    try {
      Duration duration = Duration.parse(text);
      return BigDecimal.valueOf(duration.toSeconds(), -3)
          .add(BigDecimal.valueOf(duration.toNanosPart(), 6));
    } catch (DateTimeParseException e) {
      throw notADuration(text);
    }
  }

  private static LockstepException notADuration(String text) {
    return LockstepException.usage(
        quote(text) + " is not a duration", "give a number and a unit: 500ms, 10s, 5m, 1h or 7d");
  }

  /** Reads a size in PostgreSQL's units, which are powers of 1024, from 1 kB to 256 MB. */
  static int bytes(String text) {
    double bytes = size(text);
    if (bytes < 1 << 10 || bytes > 256 << 20) {
      throw LockstepException.usage(
          quote(text) + " is not a size from 1kB to 256MB", "write it like 64kB or 1MB");
    }
    return (int) bytes;
  }

  /** Reads bytes a second, as {@code 50MB} or {@code 50 MB/s}, or {@code none} as 0. */
  static long rate(String text) {
    if (text.matches("(?i)none|off")) {
      return 0;
    }
    double bytes = size(text.replaceFirst("(?i)\\h*/\\h*s(ec(ond)?)?$", ""));
    if (bytes < 1 << 20) {
      throw LockstepException.usage(
          quote(text) + " is not a rate of 1MB or more", "write it like 50MB, for each second");
    }
    return (long) bytes;
  }

  /** Returns 0 for what is no size. */
  private static double size(String text) {
    Matcher size = SIZE.matcher(text.toLowerCase(Locale.ROOT));
    if (!size.matches()) {
      return 0;
    }
    int power = size.group(2) == null ? 0 : "kmg".indexOf(size.group(2)) + 1;
    return Long.parseLong(size.group(1)) * Math.pow(1024, power);
  }

  static int integer(String text, int min, int max) {
    if (text.matches("\\d{1,9}")) {
      int number = Integer.parseInt(text);
      if (number >= min && number <= max) {
        return number;
      }
    }
    throw LockstepException.usage(
        quote(text) + " is not allowed", "give a whole number from " + min + " to " + max);
  }
}
