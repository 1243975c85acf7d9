package dev.lockstep.sink.state;

/**
 * How far a table's changelog has come.
 *
 * @param batch the last batch with rows in it
 * @param total how many rows it ever had
 * @param incomplete the last batch with rows that lack an unchanged TOAST value
 */
public record Tally(long batch, long total, long incomplete) {
  public static final Tally NONE = new Tally(0, 0, 0);
}
