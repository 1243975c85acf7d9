package dev.lockstep.sink.part;

import dev.lockstep.core.runtime.MemoryBudget;

/**
 * Where work is split and where it spills. Costs are in the unit of {@link Cost}.
 *
 * @param inlineCost the most that one step may cost without going to the workers
 * @param partCost what one part should cost
 * @param keys the most deletes that a part holds in memory
 * @param bufferBytes the most that a sort or another buffer holds before it spills
 * @param messageLength the longest part or result that travels as it is, and not through a file
 */
public record Limits(
    long inlineCost, long partCost, int keys, long bufferBytes, int messageLength) {
  /** What a delete takes in memory at most, with the room that a growing table needs. */
  public static final int BYTES_PER_KEY = 128;

  public static final Limits USUAL =
      new Limits(
          500_000,
          4_000_000,
          (int) Math.min(1 << 20, MemoryBudget.PROCESS.bytes() / 2 / BYTES_PER_KEY),
          48 << 20,
          1 << 20);
}
