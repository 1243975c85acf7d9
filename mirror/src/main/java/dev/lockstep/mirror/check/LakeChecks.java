package dev.lockstep.mirror.check;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.trial.Lack;
import dev.lockstep.sink.trial.WriteTrial;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Whether the lake can be reached, and can hold all that a mirror writes.
 *
 * @param position where it stands, if it has had a slot
 */
record LakeChecks(List<Finding> findings, @Nullable Boundary position) {
  static LakeChecks of(LakeSettings settings) {
    Path path = settings.path();
    List<Finding> findings = new ArrayList<>(path == null ? List.of() : folder(path));
    if (Lake.isUnmade(settings)) {
      return new LakeChecks(findings, null);
    }
    try (Lake lake = Lake.open(settings)) {
      Lack.knownOf(lake).forEach(lack -> findings.add(finding(lack)));

      return new LakeChecks(
          findings,
          lake.batches().latest().map(Batch::end).filter(end -> end.position() > 0).orElse(null));
    } catch (RuntimeException e) {
      throw LockstepException.in(e).orElseGet(() -> settings.failure("cannot read " + settings, e));
    }
  }

  /**
   * What the catalog lacks, and the first refusal that the job would meet, as found on scratch
   * tables.
   */
  static List<Finding> ofWriting(MirrorConfig config) {
    try (Lake lake = Lake.open(config.lake())) {
      WriteTrial.Result result =
          WriteTrial.run(
              lake,
              config.selection().needsFormat3() ? TableEdit.FORMAT_3 : 2,
              config.eraseWithin() != null);
      return Stream.concat(
              result.lacks().stream().map(LakeChecks::finding),
              result
                  .refusal()
                  .map(refusal -> Finding.error(refusal.message(), refusal.cure()))
                  .stream())
          .toList();
    }
  }

  private static Finding finding(Lack lack) {
    return lack == Lack.DELETES
        ? Finding.warning(lack.loss(), lack.advice())
        : Finding.advice(lack.loss(), lack.advice());
  }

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
}
