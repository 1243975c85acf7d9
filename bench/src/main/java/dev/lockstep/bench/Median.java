package dev.lockstep.bench;

import java.util.Comparator;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** Picks one whole run, so that the figures in a row of a report belong together. */
final class Median {
  private Median() {}

  static <T> T of(List<T> runs, ToDoubleFunction<T> figure) {
    return runs.stream().sorted(Comparator.comparingDouble(figure)).toList().get(runs.size() / 2);
  }
}
