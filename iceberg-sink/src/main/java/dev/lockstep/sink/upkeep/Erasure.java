package dev.lockstep.sink.upkeep;

import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.state.AppliedTable;
import dev.lockstep.sink.targets.Targets;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;

/** What erasing a row takes beyond rewriting its file, and what stands in the way of it. */
public final class Erasure {
  private Erasure() {}

  /** One line for each thing that keeps deleted rows, and that only a person may remove. */
  public static List<String> obstacles(Lake lake) {
    List<String> lines = new ArrayList<>();
    new TreeMap<>(new Leases(lake).all())
        .forEach(
            (name, batch) -> lines.add(name + " keeps the changes from batch " + batch + " on"));
    for (AppliedTable table : lake.latestRound().tables()) {
      if (table.refusal() != null) {
        lines.add(table.name() + " is paused, and keeps its rows");
      }
      Stream.concat(
              new Targets(lake).find(table.id(), table.name()).stream(),
              lake.find(lake.changelogId(table.id())).stream())
          .forEach(
              stored ->
                  usersReferences(stored)
                      .forEach(
                          reference ->
                              lines.add(reference + " keeps a snapshot of " + stored.name())));
    }
    return lines;
  }

  /** A table's tags and branches that are not Lockstep's, each as {@code the tag audit}. */
  static List<String> usersReferences(Table table) {
    return table.refs().entrySet().stream()
        .filter(
            reference ->
                !reference.getKey().equals(SnapshotRef.MAIN_BRANCH)
                    && !reference.getKey().startsWith(Targets.PIN_PREFIX))
        .map(
            reference ->
                (reference.getValue().isTag() ? "the tag " : "the branch ") + reference.getKey())
        .sorted()
        .toList();
  }

  /** Manifests go on listing removed files, with the lowest and highest value of each column. */
  static void forgetRemovedFiles(Table table) {
    Snapshot current = table.currentSnapshot();
    if (current != null
        && current.dataManifests(table.io()).stream().anyMatch(ManifestFile::hasDeletedFiles)) {
      table
          .rewriteManifests()
          .clusterBy(file -> 0)
          .rewriteIf(ManifestFile::hasDeletedFiles)
          .commit();
    }
  }
}
