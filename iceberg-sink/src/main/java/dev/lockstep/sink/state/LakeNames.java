package dev.lockstep.sink.state;

import java.util.Set;
import java.util.function.Predicate;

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

  private LakeNames() {}

  /** The name in lower case with {@code _} for all but letters and digits, numbered if taken. */
  public static String choose(String sourceName, Predicate<String> taken) {
    StringBuilder plain = new StringBuilder();
    sourceName
        .codePoints()
        .map(point -> Character.isLetterOrDigit(point) ? Character.toLowerCase(point) : '_')
        .forEach(plain::appendCodePoint);
    String name = plain.toString();
    for (int number = 2; taken.test(name); number++) {
      name = plain + "_" + number;
    }
    return name;
  }
}
