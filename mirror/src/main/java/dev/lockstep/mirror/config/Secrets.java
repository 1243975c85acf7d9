package dev.lockstep.mirror.config;

import dev.lockstep.postgres.connection.Environment;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.regex.Pattern;

/** Takes the secrets that were typed into a config out of it, and puts them back. */
final class Secrets {
  private static final Pattern SECRET_KEY =
      Pattern.compile(
          "(?i)password|secret|authorization|cookie|connection-string|sas-token"
              + "|(token|credential|credentials-json|key|key-id)$");
  private static final Pattern SECRET_IN_URL =
      Pattern.compile("(?is)(?:password|secret|token)=[^&;]|://[^/:]*:.+@");

  private Secrets() {}

  static Value withhold(Value document) {
    return withhold(document, "");
  }

  private static Value withhold(Value value, String path) {
    if (value instanceof Value.Text text && isSecret(path, text.text())) {
      return new Value.Withheld(text.line());
    }
    return mapEntries(value, (key, child) -> withhold(child, path + "." + key));
  }

  private static boolean isSecret(String path, String text) {
    String typed = Environment.withoutReferences(text);
    return SECRET_IN_URL.matcher(typed).find()
        || (path.equalsIgnoreCase(".mask-key") && !typed.isEmpty())
        || (SECRET_KEY.matcher(path).find()
            && path.toLowerCase(Locale.ROOT).matches("\\.lake\\.catalog\\..*|.*\\.properties\\..*")
            && !typed.matches("(?i)(bearer|basic)?[\\s:]*"));
  }

  /** Fills each gap from the same place in {@code original}, whose other values are ignored. */
  static Value restore(Value value, Value original) {
    if (value instanceof Value.Withheld) {
      return original instanceof Value.Text ? original : value;
    }
    Map<String, Value> originals =
        original instanceof Value.Mapping mapping ? mapping.entries() : Map.of();
    return mapEntries(value, (key, child) -> restore(child, originals.getOrDefault(key, child)));
  }

  private static Value mapEntries(Value value, BiFunction<String, Value, Value> change) {
    if (!(value instanceof Value.Mapping mapping)) {
      return value;
    }
    Map<String, Value> entries = new LinkedHashMap<>(mapping.entries());
    entries.replaceAll(change);
    return new Value.Mapping(mapping.line(), entries);
  }
}
