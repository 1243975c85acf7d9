package dev.lockstep.sink.upkeep;

import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.sink.apply.Rewind;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.Purge;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.lake.TableFolder;
import dev.lockstep.sink.part.Parts;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ReachableFileUtil;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileInfo;

/** Deletes the files that Lockstep wrote for a table, and that no snapshot of it holds. */
final class Orphans {
  /** Another tool may be about to commit a metadata file that does not say who wrote it. */
  private static final Duration METADATA_GRACE = Duration.ofDays(1);

  private static final Pattern METADATA =
      Pattern.compile(".*/metadata/[^/]*\\.(avro|metadata\\.json)");
  private static final Pattern VERSIONED =
      Pattern.compile(".*/metadata/(\\d{1,18})-[^/]*\\.metadata\\.json");

  private Orphans() {}

  /**
   * The files in the store that can no longer be on their way into the table, nor be read by a
   * query unless a snapshot holds them.
   *
   * @param sequence the files of edits that were made before this sequence number are such
   * @param abandoned tells the same of any other data file of ours; what it knows must be older
   *     than this call
   */
  static List<String> settled(Table table, long sequence, Predicate<FileInfo> abandoned) {
    long longAgo = Instant.now().minus(METADATA_GRACE).toEpochMilli();
    // Whoever wrote an earlier version of the metadata, it can no longer be committed.
    long version = version(TableUtil.metadataFileLocation(table)).orElse(0);
    Predicate<FileInfo> isSettled =
        file -> {
          OptionalLong base = TableEdit.baseOfFile(file.location());
          if (base.isPresent()) {
            return base.getAsLong() < sequence;
          } else if (TableFolder.isLockstepData(file.location())) {
            return abandoned.test(file);
          }
          return version(file.location()).orElse(Long.MAX_VALUE) < version
              || (METADATA.matcher(file.location()).matches() && file.createdAtMillis() < longAgo);
        };
    return TableFolder.of(table).list(table.io()).stream()
        .filter(isSettled)
        .map(FileInfo::location)
        .toList();
  }

  /** Deletes those of these files that the table does not hold. */
  static void delete(Lake lake, Table table, Collection<String> files) {
    // Stores differ in how they spell a location, but the names are unique.
    Map<String, String> suspects = new HashMap<>();
    files.forEach(location -> suspects.put(TableFolder.name(location), location));
    if (suspects.isEmpty()) {
      return;
    }
    Consumer<String> clear = location -> suspects.remove(TableFolder.name(location));
    try {
      forEachReachable(table, clear);
    } catch (NotFoundException e) {
      // Snapshots have expired meanwhile, which is committed before their files go.
      forEachReachable(table, clear);
    }
    if (!suspects.isEmpty()) {
      lake.requireTerm();
      Purge.delete(table.io(), suspects.values());
    }
  }

  private static void forEachReachable(Table table, Consumer<String> action) {
    table.refresh();
    ReachableFileUtil.metadataFileLocations(table, false).forEach(action);
    forEachFile(table, table.snapshots(), action);
  }

  static void forEachFile(Table table, Iterable<Snapshot> snapshots, Consumer<String> action) {
    Set<ManifestFile> manifests = new HashSet<>();
    for (Snapshot snapshot : snapshots) {
      action.accept(snapshot.manifestListLocation());
      manifests.addAll(snapshot.allManifests(table.io()));
    }
    for (ManifestFile manifest : manifests) {
      action.accept(manifest.path());
      if (manifest.content() == ManifestContent.DATA) {
        ParquetFiles.forEach(ManifestFiles.readPaths(manifest, table.io(), table.specs()), action);
      } else {
        ParquetFiles.forEach(
            ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs()),
            file -> action.accept(file.location()));
      }
    }
  }

  private static OptionalLong version(String location) {
    Matcher name = VERSIONED.matcher(location);
    return name.matches() ? OptionalLong.of(Long.parseLong(name.group(1))) : OptionalLong.empty();
  }

  /**
   * Deletes the orphans of a target or a history table, of which no data file is later than a time.
   */
  static void sweep(
      Lake lake, Table stored, MirroredTable table, AppliedTable applied, Instant settled) {
    boolean copying =
        table.awaited() != null
            || table.resets().stream()
                .anyMatch(reset -> reset.copy() != null && reset.sequence() > applied.sequence());
    long sequence = ((HasTableOperations) stored).operations().current().lastSequenceNumber();
    // No snapshot names a copy's files until it is installed, nor a tag's until it is made.
    Predicate<FileInfo> abandoned =
        file ->
            file.createdAtMillis()
                    < (TableFolder.hasLabel(file.location(), Rewind.LABEL)
                            ? settled.minus(METADATA_GRACE)
                            : settled)
                        .toEpochMilli()
                && (!copying || Parts.wrote(file.location()));
    delete(lake, stored, settled(stored, sequence, abandoned));
  }
}
