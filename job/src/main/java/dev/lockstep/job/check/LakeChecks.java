package dev.lockstep.job.check;

import dev.lockstep.error.LockstepException;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.state.Batch;
import dev.lockstep.sink.state.Boundary;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Whether the lake can be reached, and can hold all that a mirror writes. */
final class LakeChecks {
  private LakeChecks() {}

  static List<Finding> of(LakeSettings settings) {
    Path path = settings.path();
    return path == null ? catalog(settings) : folder(path);
  }

  /** Where the lake stands, if it has had a slot. */
  static Optional<Boundary> position(LakeSettings settings) {
    if (!Lake.exists(settings)) {
      return Optional.empty();
    }
    try (Lake lake = Lake.open(settings)) {
      return lake.batches().latest().map(Batch::end).filter(end -> end.position() > 0);
    }
  }

  /** Opening an embedded lake would create it. */
  private static List<Finding> folder(Path path) {
    Path existing = path.toAbsolutePath();
    while (!Files.exists(existing) && existing.getParent() != null) {
      existing = existing.getParent();
    }
    return Files.isDirectory(existing) && Files.isWritable(existing)
        ? List.of()
        : List.of(
            Finding.error(
                "cannot write the lake: " + existing + " is not a writable folder",
                "set lake.path to a folder that you can write"));
  }

  private static List<Finding> catalog(LakeSettings settings) {
    try (Lake lake = Lake.open(settings)) {
      lake.find(lake.batches().id());
      return lake.views().isPresent()
          ? List.of()
          : List.of(
              Finding.advice(
                  "the catalog has no views, so other engines will see targets, but no live views or change feeds",
                  "use a REST or JDBC catalog"));
    } catch (RuntimeException e) {
      throw LockstepException.in(e).orElseGet(() -> settings.failure("cannot read " + settings, e));
    }
  }
}
