package dev.lockstep.core.state;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What a table's present description does not tell of its earlier rows.
 *
 * @param eras those within the retention, oldest first
 * @param keptLeaves the OIDs of removed partitions whose rows stay
 * @param purge the sequence number of the last request to delete its ended columns' values, or 0
 */
public record Past(List<Era> eras, Set<Long> keptLeaves, long purge) {
  public static final Past NONE = new Past(List.of(), Set.of(), 0);

  public Past withEras(List<Era> others) {
    return new Past(List.copyOf(others), keptLeaves, purge);
  }

  public Past withKeptLeaves(Set<Long> others) {
    return new Past(eras, Set.copyOf(others), purge);
  }

  public Past withPurge(long sequence) {
    return new Past(eras, keptLeaves, sequence);
  }

  /** The era that a time lies in, unless that is before the first. */
  public Optional<Era> eraAt(Instant time) {
    return eras.stream()
        .takeWhile(era -> !era.since().isAfter(time))
        .reduce((earlier, later) -> later);
  }

  public List<Era> erasAfter(Instant time) {
    return eras.stream().dropWhile(era -> !era.since().isAfter(time)).toList();
  }

  /** The table's version at its last purge, as far as the eras go back, or 0. */
  public int purgedVersion() {
    return purge == 0 || eras.isEmpty()
        ? 0
        : eras.stream()
            .filter(era -> era.after() <= purge)
            .mapToInt(Era::version)
            .max()
            .orElse(eras.get(0).version());
  }

  /** Takes back the gap that lasts until now, if it began with the change of this number. */
  public Past withoutGapSince(long sequence) {
    int first = eras.size();
    while (first > 0 && eras.get(first - 1).wholeAfter() == null) {
      first--;
    }
    if (first == 0 || first == eras.size() || eras.get(first).after() != sequence) {
      return this;
    }
    Long wholeAfter = eras.get(first - 1).wholeAfter();
    return withEras(
        Stream.concat(
                eras.stream().limit(first),
                eras.stream().skip(first).map(era -> era.withWholeAfter(wholeAfter)))
            .toList());
  }

  /** Without the eras that had ended by a time. */
  public Past since(Instant time) {
    return withEras(Stream.concat(eraAt(time).stream(), erasAfter(time).stream()).toList());
  }
}
