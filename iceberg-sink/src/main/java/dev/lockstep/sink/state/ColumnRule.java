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

  public boolean keeps(String column) {
    return (keep.isEmpty() || keep.contains(column)) && !leaveOut.contains(column);
  }
}
