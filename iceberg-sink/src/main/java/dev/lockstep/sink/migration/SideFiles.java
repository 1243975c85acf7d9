package dev.lockstep.sink.migration;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParseException;
import dev.lockstep.core.json.Json;
import dev.lockstep.sink.lake.TableFolder;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/**
 * The JSON files of layout 1, each at {@code <kind>/<key>.json} in the folder above {@code
 * batches}. One that a crash tore counts as absent. Branches and merges had a file for each
 * revision, at {@code <key>.<revision>.json}, and the newest whole one counts.
 */
final class SideFiles {
  static final List<String> KINDS =
      List.of(
          "notes",
          "copies",
          "partial",
          "progress",
          "leases",
          "upkeep",
          "unerased",
          "config",
          "branches",
          "merges");

  private static final Set<String> REVISED = Set.of("branches", "merges");
  private static final String SUFFIX = ".json";

  /** Held, as a REST client closes the store of a table that nobody holds. */
  private final Table batches;

  private final String root;

  SideFiles(Table batches) {
    String location = LocationUtil.stripTrailingSlash(batches.location());
    this.batches = batches;
    this.root = location.substring(0, location.lastIndexOf('/'));
  }

  List<SideFile> read(String kind, Predicate<String> keys) {
    Map<String, SideFile> newest = new TreeMap<>();
    for (FileInfo file : list(kind)) {
      String name = TableFolder.name(file.location());
      String key = name.substring(0, name.length() - SUFFIX.length());
      key = REVISED.contains(kind) ? key.replaceFirst("\\.\\d+$", "") : key;
      String json = keys.test(key) ? wholeJson(file.location()) : null;
      if (json != null) {
        newest.put(
            key, new SideFile(kind, key, Instant.ofEpochMilli(file.createdAtMillis()), json));
      }
    }
    return List.copyOf(newest.values());
  }

  /** Also those that are torn or outdated. */
  void deleteAll() {
    if (batches.io() instanceof SupportsPrefixOperations store) {
      KINDS.forEach(kind -> store.deletePrefix(root + "/" + kind + "/"));
    }
  }

  private List<FileInfo> list(String kind) {
    List<FileInfo> files = new ArrayList<>();
    if (batches.io() instanceof SupportsPrefixOperations store) {
      store.listPrefix(root + "/" + kind + "/").forEach(files::add);
    }
    files.removeIf(file -> !file.location().matches(".*/" + kind + "/[^/]*\\.json"));
    files.sort(Comparator.comparing(FileInfo::location));
    return files;
  }

  private @Nullable String wholeJson(String location) {
    // The parser would report a failure of the store as bad JSON, so it gets only whole content.
    try (InputStream in = batches.io().newInputFile(location).newStream()) {
      String json = new String(in.readAllBytes(), UTF_8);
      return Json.mapper().readTree(json).isMissingNode() ? null : json;
    } catch (NotFoundException | JsonParseException absentOrTorn) {
      return null;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
