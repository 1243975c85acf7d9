package dev.lockstep.sink.targets;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.lockstep.core.state.Mark;
import dev.lockstep.core.state.Shape;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.StreamSupport;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * Where a snapshot's rows stand, as its own summary says. The target's properties tell that only of
 * the current snapshot, and few engines can read them.
 *
 * @param definition differs for another table, and for other names, types or keys of its columns
 * @param commitTime of the last source transaction that it stands after
 * @param milestone whether it is the first after a copy or a new era, which a replay of the
 *     changelog from an earlier snapshot may not get past
 */
public record SnapshotPosition(
    Targets.Position position, String definition, Instant commitTime, boolean milestone) {
  public static final String BATCH = "lockstep.batch";
  public static final String TOTAL = "lockstep.total";
  public static final String EPOCH = "lockstep.epoch";
  public static final String DEFINITION = "lockstep.definition";

  private static final String SEQUENCE = "lockstep.sequence";
  private static final String VERSION = "lockstep.version";
  private static final String COMMIT_TIME = "lockstep.commit-time";
  private static final String MILESTONE = "lockstep.milestone";

  /** Nothing for a snapshot of another tool, of a tag, or of the first release. */
  public static Optional<SnapshotPosition> of(@Nullable Snapshot snapshot) {
    if (snapshot == null || snapshot.summary() == null || !snapshot.summary().containsKey(BATCH)) {
      return Optional.empty();
    }
    UnaryOperator<String> text = key -> requireNonNull(snapshot.summary().get(key), key);
    ToLongFunction<String> number = key -> Long.parseLong(text.apply(key));
    return Optional.of(
        new SnapshotPosition(
            new Targets.Position(
                new Mark(
                    number.applyAsLong(BATCH),
                    number.applyAsLong(TOTAL),
                    number.applyAsLong(EPOCH)),
                number.applyAsLong(SEQUENCE),
                Integer.parseInt(text.apply(VERSION))),
            text.apply(DEFINITION),
            Instant.parse(text.apply(COMMIT_TIME)),
            snapshot.summary().containsKey(MILESTONE)));
  }

  /** The snapshots of a target that have one, oldest first. */
  public static List<Snapshot> allIn(Table target) {
    return StreamSupport.stream(target.snapshots().spliterator(), false)
        .filter(snapshot -> of(snapshot).isPresent())
        .sorted(Comparator.comparingLong(Snapshot::sequenceNumber))
        .toList();
  }

  public static String definition(int table, Shape shape) {
    String columns =
        shape.columnsAt(shape.current()).stream()
            .map(column -> column.changelogName() + " " + column.name())
            .collect(joining(","));
    return table + "." + shape.current() + "." + UUID.nameUUIDFromBytes(columns.getBytes(UTF_8));
  }

  /** The position of a later snapshot with the same rows. */
  public SnapshotPosition restated() {
    return new SnapshotPosition(position, definition, commitTime, false);
  }

  public Map<String, String> summary() {
    Map<String, String> summary = new HashMap<>();
    summary.put(BATCH, Long.toString(position.mark().batch()));
    summary.put(TOTAL, Long.toString(position.mark().total()));
    summary.put(EPOCH, Long.toString(position.mark().epoch()));
    summary.put(SEQUENCE, Long.toString(position.sequence()));
    summary.put(VERSION, Integer.toString(position.version()));
    summary.put(DEFINITION, definition);
    summary.put(COMMIT_TIME, commitTime.toString());
    if (milestone) {
      summary.put(MILESTONE, "true");
    }
    return summary;
  }
}
