package dev.lockstep.mirror.config;

import static dev.lockstep.core.error.Spelling.quote;

import dev.lockstep.core.error.LockstepException;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * The values that Iceberg's table properties take. Iceberg stores any text, and fails only when it
 * comes to use the property, by which time a table has been copied in vain.
 */
final class PropertyRules {
  private record Rule(Pattern keys, Predicate<String> allows, String cure) {}

  private static final String ICEBERG = "(write|read|commit|history)\\..*";
  private static final String WRITE = "write\\.(delete\\.)?";

  /**
   * The first rule that matches a key counts. Those for a column come first, as it ends the key.
   */
  private static final List<Rule> RULES =
      List.of(
          rule("lockstep\\..*", value -> false, "remove it: Lockstep sets these properties itself"),
          rule(
              "write\\.(data|metadata)\\.path",
              value -> value.matches("([a-z][a-z0-9+.-]*:/*)?/[^/].*"),
              "give a whole path or a URL, such as s3://bucket/folder"),
          rule(
              "write\\.metadata\\.metrics\\.(default|column\\..*)",
              value -> value.matches("(?i)none|counts|full|truncate\\(0*[1-9]\\d{0,8}\\)"),
              "write none, counts, full or truncate(16)"),
          rule(
              "write\\.parquet\\.bloom-filter-fpp\\.column\\..*",
              value -> value.matches("0?\\.0*[1-9]\\d*|[1-9](\\.\\d+)?[eE]-0*[1-9]\\d?"),
              "give a fraction between 0 and 1, such as 0.01"),
          number("write\\.parquet\\.bloom-filter-ndv\\.column\\..*", 1, Long.MAX_VALUE),
          choice(ICEBERG + "[.-]enabled(\\.column\\..*)?|gc\\.enabled", "true", "false"),
          // Iceberg also knows brotli and lzo, for which Parquet brings no library.
          choice(
              "write\\.parquet\\.compression-codec",
              "zstd",
              "snappy",
              "gzip",
              "lz4_raw",
              "lz4",
              "uncompressed"),
          choice(
              WRITE + "(avro|manifest)\\.compression-codec",
              "gzip",
              "zstd",
              "snappy",
              "uncompressed"),
          choice("write\\.metadata\\.compression-codec", "none", "gzip"),
          choice(
              WRITE + "(parquet|orc)\\.compression-codec",
              "zstd",
              "snappy",
              "gzip",
              "zlib",
              "lz4_raw",
              "lz4",
              "lzo",
              "brotli",
              "uncompressed",
              "none"),
          number(WRITE + "(avro|manifest)\\.compression-level", -131_072, 22),
          choice(WRITE + "parquet\\.page-version", "v1", "v2"),
          choice(WRITE + "format\\.default", "parquet", "avro", "orc"),
          choice("write\\.(\\w+\\.)?distribution-mode", "none", "hash", "range"),
          choice("write\\.(delete|update|merge)\\.mode", "copy-on-write", "merge-on-read"),
          choice("write\\.\\w+\\.isolation-level", "serializable", "snapshot"),
          choice("write\\.delete\\.granularity", "file", "partition"),
          number(WRITE + "parquet\\..*-(bytes|limit|count)", 1, Integer.MAX_VALUE),
          number(ICEBERG + "(-bytes|target-size)", 1, Long.MAX_VALUE),
          number(ICEBERG + "(-ms|-cost)", 0, Long.MAX_VALUE),
          number(ICEBERG + "(-to-keep|-lookback|batch-size)", 1, Integer.MAX_VALUE),
          number(ICEBERG + "(-retries|-limit|-max|-to-merge|-defaults)", 0, Integer.MAX_VALUE));

  private static final Pattern DELETING =
      Pattern.compile("s3\\.delete-enabled|(table-(default|override)\\.)?gc\\.enabled");

  private static final String CODEC = "write.parquet.compression-codec";
  private static final String LEVEL = "write.parquet.compression-level";
  private static final Rule ZSTD_LEVEL = number(LEVEL, -131_072, 22);

  /** Hadoop's gzip knows its levels by name only. */
  private static final Rule GZIP_LEVEL =
      rule(
          LEVEL,
          value ->
              value.matches(
                  "BEST_SPEED|(NO|BEST|DEFAULT)_COMPRESSION|TWO|THREE|FOUR|FIVE|SIX|SEVEN|EIGHT"),
          "for gzip, write BEST_SPEED, DEFAULT_COMPRESSION or BEST_COMPRESSION");

  private PropertyRules() {}

  /** Reads the properties of a table's rule. */
  static Map<String, String> ofTable(Setting setting) {
    return checked(setting, "");
  }

  /** Reads a catalog's properties, some of which it passes on to each table. */
  static Map<String, String> ofCatalog(Setting setting) {
    checked(setting, "table-default.");
    return checked(setting, "table-override.");
  }

  /** Refuses a catalog's or a table's properties under which files would not be deleted. */
  static void requireDeleting(Setting setting) {
    Map<String, String> properties = setting.properties();
    setting
        .flattened()
        .forEach(
            (key, value) -> {
              if (DELETING.matcher(key).matches() && !Boolean.parseBoolean(properties.get(key))) {
                throw value.error(
                    "keeps files that erase-within must delete", "remove one of the two");
              }
            });
  }

  private static Map<String, String> checked(Setting setting, String prefix) {
    Map<String, String> properties = setting.properties();
    Rule level = "gzip".equalsIgnoreCase(properties.get(prefix + CODEC)) ? GZIP_LEVEL : ZSTD_LEVEL;
    setting
        .flattened()
        .forEach(
            (key, value) -> {
              if (key.startsWith(prefix)) {
                String text = properties.getOrDefault(key, "");
                value.located(() -> check(key.substring(prefix.length()), text, level));
              }
            });
    return properties;
  }

  private static String check(String key, String value, Rule level) {
    for (Rule rule : key.equals(LEVEL) ? List.of(level) : RULES) {
      if (rule.keys().matcher(key).matches()) {
        if (!rule.allows().test(value)) {
          throw LockstepException.usage(quote(value) + " is not allowed", rule.cure());
        }
        break;
      }
    }
    return value;
  }

  private static Rule choice(String keys, String... values) {
    return rule(
        keys,
        value -> List.of(values).stream().anyMatch(value::equalsIgnoreCase),
        "write one of " + String.join(", ", values));
  }

  private static Rule number(String keys, long min, long max) {
    return rule(
        keys,
        value ->
            value.matches("[-+]?\\d{1,19}")
                && new BigInteger(value).compareTo(BigInteger.valueOf(min)) >= 0
                && new BigInteger(value).compareTo(BigInteger.valueOf(max)) <= 0,
        "give a whole number from " + min + " to " + max + ", with no unit");
  }

  private static Rule rule(String keys, Predicate<String> allows, String cure) {
    return new Rule(Pattern.compile(keys), allows, cure);
  }
}
