package dev.lockstep.core.state;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.core.json.OptionalKey;
import dev.lockstep.core.name.LakeName;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where one target stands, and all that its views are made from.
 *
 * @param name its name in the catalog, or null while it is parked under its id: after a drop, or
 *     when a table that is not ours has the name
 * @param sequence every change up to this one is applied
 * @param snapshotId the snapshot that holds exactly those
 * @param shape whose current version that snapshot has, under the names that it has there
 * @param refusal why its live view cannot answer, if it cannot
 * @param earlier its last snapshots of earlier epochs, oldest first, while the watermarks may still
 *     show those
 * @param traits what {@link MirroredTable#traits} was at its last apply, or 0
 */
public record AppliedTable(
    int id,
    @Nullable LakeName name,
    Mark mark,
    long sequence,
    long snapshotId,
    Shape shape,
    @Nullable String refusal,
    @OptionalKey List<TargetSnapshot> earlier,
    @OptionalKey int traits) {

  public AppliedTable {
    earlier = requireNonNullElse(earlier, List.of());
  }

  /** The same rows in another snapshot. */
  public AppliedTable at(long snapshot) {
    return new AppliedTable(id, name, mark, sequence, snapshot, shape, refusal, earlier, traits);
  }

  /** Every snapshot that its live view may start from. The last is the current one. */
  public List<TargetSnapshot> snapshots() {
    return Stream.concat(earlier.stream(), Stream.of(new TargetSnapshot(mark, snapshotId, shape)))
        .toList();
  }

  /** This result of an apply in the place of the one before, whose name it takes. */
  public AppliedTable succeeding(AppliedTable before) {
    boolean bridges =
        before.mark.epoch() < mark.epoch() && before.name != null && before.refusal == null;
    return shownAs(before.name, before.refusal)
        .withEarlier(bridges ? before.snapshots() : before.earlier);
  }

  public AppliedTable withEarlier(List<TargetSnapshot> others) {
    return new AppliedTable(id, name, mark, sequence, snapshotId, shape, refusal, others, traits);
  }

  /** Under a new name, its earlier snapshots would give a state that the source never had. */
  public AppliedTable shownAs(@Nullable LakeName newName, @Nullable String newRefusal) {
    List<TargetSnapshot> kept = Objects.equals(name, newName) ? earlier : List.of();
    return new AppliedTable(
        id, newName, mark, sequence, snapshotId, shape, newRefusal, kept, traits);
  }
}
