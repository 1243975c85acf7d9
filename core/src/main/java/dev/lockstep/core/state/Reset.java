package dev.lockstep.core.state;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.core.json.OptionalKey;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A point in a table's changes at which rows are discarded: by a truncate, by the loss of a
 * partition, or by a copy that replaces them.
 *
 * @param sequence its place among the changes
 * @param whole whether it is about every row
 * @param leaves otherwise, the OIDs of the partitions that it is about
 * @param spared the OIDs of removed partitions whose rows outlast a whole one
 */
public record Reset(
    long sequence,
    boolean whole,
    Set<Long> leaves,
    @Nullable Copy copy,
    @OptionalKey Set<Long> spared) {
  public Reset {
    spared = requireNonNullElse(spared, Set.of());
  }

  /**
   * The rows that take the place of the discarded ones.
   *
   * @param id names the staged copy in the lake
   * @param version the table version that its files have
   * @param afterBatch it saw every change up to this batch
   * @param snapshot which of the later ones it saw
   */
  public record Copy(String id, int version, long afterBatch, SourceSnapshot snapshot) {}

  public boolean covers(long leaf) {
    return whole ? !spared.contains(leaf) : leaves.contains(leaf);
  }

  public boolean coversAll() {
    return whole && spared.isEmpty();
  }
}
