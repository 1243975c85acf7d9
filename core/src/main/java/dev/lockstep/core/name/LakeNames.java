package dev.lockstep.core.name;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;

import java.text.Normalizer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.iceberg.avro.AvroSchemaUtil;

/** Turns the source's names into names that every engine reads without quoting trouble. */
public final class LakeNames {
  /** Names that Iceberg's readers, or Lockstep's own columns in targets and feeds, already use. */
  public static final Set<String> RESERVED_COLUMNS =
      Set.of(
          "_file",
          "_pos",
          "_deleted",
          "_spec_id",
          "_partition",
          "_row_id",
          "_last_updated_sequence_number",
          "_change_type",
          "_change_ordinal",
          "_commit_snapshot_id",
          "_metadata",
          "_exact",
          "_leaf",
          "_op",
          "_update",
          "_whole",
          "_batch",
          "_seq",
          "_commit_lsn",
          "_commit_time",
          "_xid",
          "_version",
          "_unchanged");

  /** A letter's marks are the vowels of Hindi and Thai. A variation selector cannot be seen. */
  private static final Pattern LETTER_OR_OTHER =
      Pattern.compile(
          "(\\p{L}[\\p{M}&&[^\\x{FE00}-\\x{FE0F}\\x{E0100}-\\x{E01EF}]]*|\\p{Nd})|.",
          Pattern.DOTALL);

  private LakeNames() {}

  /**
   * The name in lower case with {@code _} for all but letters, their marks and digits, numbered if
   * taken.
   */
  public static String choose(String sourceName, Predicate<String> taken) {
    String plain =
        lowerCase(
            LETTER_OR_OTHER
                .matcher(sourceName)
                .replaceAll(part -> part.group(1) == null ? "_" : "$1"));
    String name = plain;
    for (int number = 2; taken.test(name); number++) {
      name = plain + "_" + number;
    }
    return name;
  }

  /**
   * Names for the columns of a table or the fields of a struct, which Parquet and every engine can
   * tell apart. Earlier names stay, unless they clash; the other fields choose among the rest.
   *
   * @param earlier lake names by source name, as is the result
   */
  public static Map<String, String> chooseFields(
      List<String> sourceNames, Map<String, String> earlier, Set<String> reserved) {
    Set<String> taken =
        reserved.stream().map(LakeNames::clashKey).collect(toCollection(HashSet::new));
    Map<String, String> names = new HashMap<>();
    for (String sourceName : sourceNames) {
      String name = earlier.get(sourceName);
      if (name != null && taken.add(clashKey(name))) {
        names.put(sourceName, name);
      }
    }
    for (String sourceName : sourceNames) {
      if (!names.containsKey(sourceName)) {
        String name = choose(sourceName, candidate -> taken.contains(clashKey(candidate)));
        names.put(sourceName, name);
        taken.add(clashKey(name));
      }
    }
    return names;
  }

  /** Letters lose their accents, and those of other scripts become {@code u} and their number. */
  public static String inAscii(String name) {
    return Normalizer.normalize(lowerCase(name), Normalizer.Form.NFKD)
        .replaceAll("(?<=\\p{Alpha})\\p{M}+", "")
        .codePoints()
        .mapToObj(point -> point < 0x80 ? Character.toString(point) : "u%04x".formatted(point))
        .collect(joining());
  }

  /** Letter by letter, whatever the locale and the neighbouring letters are. */
  public static String lowerCase(String name) {
    return mapCodePoints(name, Character::toLowerCase);
  }

  /**
   * Equal for two fields that are taken for one. Iceberg's Parquet writer stores {@code 1} as
   * {@code _1}, and Spark and Trino compare names as {@link String#equalsIgnoreCase} does.
   */
  private static String clashKey(String name) {
    return fold(AvroSchemaUtil.makeCompatibleName(fold(name)));
  }

  private static String fold(String name) {
    return lowerCase(mapCodePoints(name, Character::toUpperCase));
  }

  private static String mapCodePoints(String text, IntUnaryOperator change) {
    int[] points = text.codePoints().map(change).toArray();
    return new String(points, 0, points.length);
  }
}
