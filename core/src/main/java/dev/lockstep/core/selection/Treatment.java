package dev.lockstep.core.selection;

import dev.lockstep.core.value.Mask;
import dev.lockstep.core.value.ValueType;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a rule does to a table's rows. Columns go by their source names, in any letter case, and
 * null stands for a key that the rule lacks.
 *
 * @param where the condition that its rows must meet, as SQL
 * @param keepsPartitions whether the rows of a removed partition stay
 */
public record Treatment(
    Map<String, Mask> masks,
    Map<String, ValueType> types,
    @Nullable String where,
    @Nullable Boolean history,
    @Nullable Boolean keepsPartitions) {
  public static final Treatment NONE = new Treatment(Map.of(), Map.of(), null, null, null);

  /** This one, and another's word on all that this one does not say. */
  public Treatment or(Treatment other) {
    return new Treatment(
        merge(masks, other.masks),
        merge(types, other.types),
        where == null ? other.where : where,
        history == null ? other.history : history,
        keepsPartitions == null ? other.keepsPartitions : keepsPartitions);
  }

  public Optional<Mask> mask(String column) {
    return Optional.ofNullable(merge(masks, Map.<String, Mask>of()).get(column));
  }

  public boolean hasHistory() {
    return Boolean.TRUE.equals(history);
  }

  private static <T> Map<String, T> merge(Map<String, T> first, Map<String, T> second) {
    Map<String, T> merged = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    merged.putAll(first);
    second.forEach(merged::putIfAbsent);
    return merged;
  }
}
