package dev.lockstep.sink.copy;

import dev.lockstep.core.json.StoredDocument;
import dev.lockstep.core.state.SourceSnapshot;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.part.FileRef;
import dev.lockstep.sink.targets.TargetOutput;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What an attempt at a copy has read so far, from which the next attempt goes on. It is stored
 * under its table's id when the attempt begins, and each range that is then read is stored beside
 * it, under the attempt's id and a number.
 *
 * @param generation that of the request being served
 * @param columnStamp of the source table, which with {@code version} tells of any DDL
 * @param layout the partitions and the order of its files
 * @param afterBatch the snapshot saw every change up to this batch
 * @param snapshot at which all the ranges stand, less their deleted rows
 * @param leaves what each leaf was at the snapshot, by its OID
 * @param deleted by a file's location, the positions of its rows that have since changed
 * @param staged whether its files may be in a target, so that only upkeep may delete them
 */
@StoredDocument(name = "partial-copy")
public record PartialCopy(
    String attempt,
    long generation,
    int version,
    long columnStamp,
    TargetOutput.Layout layout,
    long afterBatch,
    SourceSnapshot snapshot,
    Map<Long, Leaf> leaves,
    List<CopiedRange> ranges,
    Map<String, ByteBuffer> deleted,
    boolean staged) {
  static final String KIND = "partial";

  /**
   * What must be the same for a leaf's ranges to count.
   *
   * @param stamp in the publication
   */
  public record Leaf(long filenode, long stamp) {}

  public static Documents<PartialCopy> in(Lake lake) {
    return new Documents<>(lake, KIND, PartialCopy.class);
  }

  /** Deletes the documents of a table's unfinished copy, whose files have gone with its target. */
  public static void forget(Lake lake, int table) {
    in(lake)
        .get(table)
        .ifPresent(
            copy -> {
              Documents<CopiedRange> ranges = CopiedRange.in(lake);
              ranges.deleteAll(
                  ranges.writtenBefore(Instant.MAX).stream()
                      .filter(key -> key.startsWith(copy.attempt()))
                      .toList());
              StagedCopy.in(lake).delete(copy.attempt());
              in(lake).delete(table);
            });
  }

  public PartialCopy with(
      List<CopiedRange> others, Map<String, ByteBuffer> theirDeleted, boolean nowStaged) {
    return new PartialCopy(
        attempt,
        generation,
        version,
        columnStamp,
        layout,
        afterBatch,
        snapshot,
        leaves,
        List.copyOf(others),
        Map.copyOf(theirDeleted),
        nowStaged);
  }

  public StagedCopy toStaged() {
    Map<Long, List<String>> files = new TreeMap<>();
    Map<String, Map<Integer, ByteBuffer>> partitions = new HashMap<>();
    for (CopiedRange range :
        ranges.stream().sorted(Comparator.comparingLong(CopiedRange::from)).toList()) {
      for (FileRef file : range.files()) {
        files
            .computeIfAbsent(range.leaf(), leaf -> new ArrayList<>())
            .add(FileStatistics.toJson(file.open()));
        if (!file.partition().isEmpty()) {
          partitions.put(file.location(), file.partition());
        }
      }
    }
    return new StagedCopy(files, layout, partitions, deleted);
  }
}
