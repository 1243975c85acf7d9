package dev.lockstep.branch;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Something that keeps a merge from being applied.
 *
 * @param conflictId its place in the merge's plan, from 1
 * @param row what it is about, if that is a row
 * @param object what it is about otherwise
 */
public record Conflict(
    int conflictId,
    Type kind,
    String reason,
    Diff.@Nullable RowDiff row,
    Diff.@Nullable ObjectDiff object,
    @Nullable Resolution resolution,
    @Nullable String customSql) {

  /** The kinds of conflict. */
  public enum Type {
    SAME_COLUMN_UPDATE,
    DELETE_UPDATE,
    UNSUPPORTED_ROW,
    OBJECT_CONFLICT,
    /** The target refused the change, or does not hold what it was planned from. */
    APPLY_ERROR;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  Conflict resolved(Resolution how, @Nullable String sql) {
    return new Conflict(conflictId, kind, reason, row, object, how, sql);
  }
}
