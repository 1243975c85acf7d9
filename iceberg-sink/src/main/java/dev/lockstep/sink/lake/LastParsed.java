package dev.lockstep.sink.lake;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Parses a text only if it differs from the one before. Several parts of a process read each new
 * row of a journal, at about the same time, and with a thousand tables such a row has megabytes.
 */
final class LastParsed<T> {
  private String text = "";
  private @Nullable T parsed;

  synchronized T of(String json, Supplier<T> parser) {
    if (parsed == null || !text.equals(json)) {
      parsed = parser.get();
      text = json;
    }
    return parsed;
  }
}
