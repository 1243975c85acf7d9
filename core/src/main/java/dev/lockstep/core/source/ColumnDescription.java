package dev.lockstep.core.source;

import org.jspecify.annotations.Nullable;

/**
 * One column of a source table.
 *
 * @param number the attribute number, which outlives renames and is never reused
 * @param typeOid the declared type, as Relation messages give it
 * @param declaredType the declared type as SQL
 * @param defaultExpression the default or generation expression, as SQL
 * @param missingValue the text of the value that rows older than the column have
 */
public record ColumnDescription(
    int number,
    String name,
    long typeOid,
    String declaredType,
    SourceType type,
    boolean notNull,
    Generation generation,
    @Nullable String defaultExpression,
    @Nullable String missingValue) {
  /** Stands in for a character that has no UTF-8 form. Unicode keeps it for such uses. */
  public static final String UNKNOWN_CHARACTER = "\uffff";

  /** How PostgreSQL computes a column. */
  public enum Generation {
    NONE,
    STORED,
    VIRTUAL
  }

  /** Whether logical replication sends this column. */
  public boolean streams(int serverMajorVersion) {
    return generation == Generation.NONE
        || (generation == Generation.STORED && serverMajorVersion >= 18);
  }

  /** It still tells whether older rows have a value, which only a copy can then bring. */
  public ColumnDescription withoutValues() {
    return new ColumnDescription(
        number,
        name,
        typeOid,
        declaredType,
        type,
        notNull,
        generation,
        null,
        missingValue == null ? null : UNKNOWN_CHARACTER);
  }

  /** Whether {@link #missingValue} is the text that a copy would bring, as far as its bytes go. */
  public boolean isMissingValueExact() {
    return missingValue == null || !missingValue.contains(UNKNOWN_CHARACTER);
  }
}
