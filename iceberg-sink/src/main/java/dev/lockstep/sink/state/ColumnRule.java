package dev.lockstep.sink.state;

import java.util.List;

/**
 * Which columns of a table are mirrored, by their names in the source.
 *
 * @param keep if not empty, the only columns to mirror
 * @param leaveOut columns that must not reach the lake
 */
public record ColumnRule(List<String> keep, List<String> leaveOut) {
  public static final ColumnRule ALL = new ColumnRule(List.of(), List.of());

  /** Letter case is ignored, so that no slip of it lets a column into the lake. */
  public boolean keeps(String column) {
    return (keep.isEmpty() || keep.stream().anyMatch(column::equalsIgnoreCase))
        && leaveOut.stream().noneMatch(column::equalsIgnoreCase);
  }
}
