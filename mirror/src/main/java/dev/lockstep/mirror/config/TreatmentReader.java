package dev.lockstep.mirror.config;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.error.Spelling;
import dev.lockstep.core.selection.Treatment;
import dev.lockstep.core.value.ChosenTypes;
import dev.lockstep.core.value.Mask;
import dev.lockstep.core.value.MaskKey;
import dev.lockstep.ddl.RowFilters;
import java.util.Iterator;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The keys of a rule that mask, retype, filter and keep a table's rows. */
final class TreatmentReader {
  private static final Pattern LAST = Pattern.compile("last\\(([1-9]\\d{0,3})\\)");

  private enum RemovedPartitions {
    REMOVE,
    KEEP
  }

  private TreatmentReader() {}

  static Treatment read(Setting rule, MaskKey key) {
    Setting history = rule.get("history");
    return new Treatment(
        byColumn(rule.get("mask-columns"), text -> mask(text, key)),
        byColumn(rule.get("types"), ChosenTypes::parse),
        rule.get("where").optional(TreatmentReader::condition).orElse(null),
        history.isPresent() ? history.flag(false) : null,
        rule.get("removed-partitions")
            .choice(RemovedPartitions.class)
            .map(RemovedPartitions.KEEP::equals)
            .orElse(null));
  }

  /** Mends <code>{price: decimal(18,4)}</code>, which YAML cuts in two at the comma. */
  private static <T> Map<String, T> byColumn(Setting setting, Function<String, T> parser) {
    Map<String, T> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (Iterator<Map.Entry<String, Setting>> entries = setting.entries().entrySet().iterator();
        entries.hasNext(); ) {
      Map.Entry<String, Setting> entry = entries.next();
      Setting place = entry.getValue();
      String start = place.required(text -> text);
      boolean cut = start.contains("(") && !start.contains(")") && entries.hasNext();
      String whole = cut ? start + "," + entries.next().getKey() : start;
      String column = place.located(() -> SelectionReader.column(entry.getKey()));
      if (values.put(column, place.located(() -> parser.apply(whole))) != null) {
        throw place.error("is given twice", "keep one of the two");
      }
    }
    return values;
  }

  private static Mask mask(String text, MaskKey key) {
    String name = text.toLowerCase(Locale.ROOT).replace(" ", "");
    Matcher last = LAST.matcher(name);
    if (last.matches()) {
      return new Mask(Mask.Method.LAST, Integer.parseInt(last.group(1)), "");
    } else if (name.equals("redact")) {
      return new Mask(Mask.Method.REDACT, 0, "");
    } else if (!name.equals("hash")) {
      throw LockstepException.usage(
          Spelling.quote(text) + " is not a mask", "write hash, redact or last(4)");
    } else if (key.fingerprint().isEmpty()) {
      throw LockstepException.usage(
          "hash needs a secret", "add mask-key: ${MASK_KEY}, with a long random value");
    }
    return new Mask(Mask.Method.HASH, 0, key.fingerprint());
  }

  private static String condition(String text) {
    String condition =
        SelectionReader.notEmpty(text)
            .replaceFirst("(?i)^where\\s+", "")
            .replaceFirst("\\s*;$", "");
    if (!RowFilters.isPlain(condition)) {
      throw LockstepException.usage("it is not one plain condition", RowFilters.RULES);
    } else if (RowFilters.canFail(condition)) {
      throw LockstepException.usage(
          "it could fail at some row, which would stop the whole mirror",
          "divide only by a number, and compare text in place of casting it, as in doc ->> 'tenant' = '7'");
    }
    return condition;
  }
}
