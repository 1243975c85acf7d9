package dev.lockstep.core.source;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a mirror's stream depends on, as the catalog has it at one moment. A stamp changes with
 * every edit that may have kept a change out of the stream, even if the edit was undone since.
 *
 * @param publication its OID, or 0 if it is gone
 * @param reporting the stamp of the triggers and of their helper table, or 0 if no DDL is reported
 * @param tables those that were asked about and still exist, by OID
 */
public record Listing(long publication, long reporting, Map<Long, Entry> tables) {

  /**
   * One table or partition.
   *
   * @param stamp 0 unless all its changes are published
   * @param readable whether this role may see every row of it
   * @param detaching whether a DETACH CONCURRENTLY has hidden its rows from its table and not ended
   * @param filter the condition by which Lockstep has its rows filtered
   * @param filteredAfter the position after which it does
   */
  public record Entry(
      long stamp,
      boolean readable,
      boolean detaching,
      @Nullable String filter,
      long filteredAfter) {}
}
