package dev.lockstep.sink.copy;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.core.json.OptionalKey;
import dev.lockstep.core.json.StoredDocument;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.part.FileRef;
import dev.lockstep.sink.part.Positions;
import dev.lockstep.sink.targets.TargetFile;
import dev.lockstep.sink.targets.TargetFiles;
import dev.lockstep.sink.targets.TargetOutput;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * The files of a finished copy, which wait in the target's folder to be installed.
 *
 * @param files by the OID of the table or partition that they hold, in Iceberg's JSON
 * @param layout their partitions and their order, if they have any
 * @param partitions by a file's location, as in {@link FileRef}
 * @param deleted as in {@link PartialCopy}
 */
@StoredDocument(name = "staged-copy")
public record StagedCopy(
    Map<Long, List<String>> files,
    TargetOutput.@Nullable Layout layout,
    @OptionalKey Map<String, Map<Integer, ByteBuffer>> partitions,
    @OptionalKey Map<String, ByteBuffer> deleted) {
  public StagedCopy {
    partitions = requireNonNullElse(partitions, Map.of());
    deleted = requireNonNullElse(deleted, Map.of());
  }

  public static Documents<StagedCopy> in(Lake lake) {
    return new Documents<>(lake, "copies", StagedCopy.class);
  }

  /**
   * Adds the rows of some leaves to a target.
   *
   * @param laidOut the table whose partitions and order the files may count as having. Files with
   *     any others are added as plain ones, which the apply then writes again.
   */
  public void addTo(TargetFiles target, LongPredicate leaves, @Nullable Table laidOut) {
    Table fitting = laidOut != null && layout != null && layout.fits(laidOut) ? laidOut : null;
    List<DataFile> chosen = new ArrayList<>();
    new TreeMap<>(files)
        .forEach(
            (leaf, own) -> {
              if (leaves.test(leaf)) {
                own.forEach(json -> chosen.add(open(FileStatistics.fromJson(json), fitting)));
              }
            });
    target.add(chosen);
    for (TargetFile file : target.added()) {
      Optional.ofNullable(deleted.get(file.data().location()))
          .map(Positions::decode)
          .ifPresent(file::delete);
    }
  }

  private DataFile open(DataFile plain, @Nullable Table laidOut) {
    if (laidOut == null) {
      return plain;
    }
    return FileRef.toCommit(plain, PartitionSpec.unpartitioned())
        .inPartition(partitions.getOrDefault(plain.location(), Map.of()))
        .open(laidOut.spec(), laidOut.sortOrder());
  }
}
