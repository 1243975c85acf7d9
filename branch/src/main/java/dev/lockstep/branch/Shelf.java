package dev.lockstep.branch;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.error.LockstepException;
import dev.lockstep.json.Json;
import dev.lockstep.sink.lake.Documents;
import dev.lockstep.sink.lake.Lake;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Named documents in the main lake. A file can be torn by a crash, so none is overwritten: each
 * revision has a file of its own, and the newest whole one counts.
 */
final class Shelf<T> {
  static final int VERSION = 1;

  private record Stored(int version, JsonNode content) {}

  private final Documents<Stored> documents;
  private final Class<T> type;

  Shelf(Lake lake, String kind, Class<T> type) {
    this.documents = new Documents<>(lake, kind, Stored.class);
    this.type = type;
  }

  Optional<T> get(String name) {
    return read(revisions().getOrDefault(name, List.of()));
  }

  List<T> all() {
    return revisions().values().stream().flatMap(keys -> read(keys).stream()).toList();
  }

  void put(String name, T content) {
    List<String> earlier = revisions().getOrDefault(name, List.of());
    long revision =
        earlier.isEmpty() ? 1 : Long.parseLong(earlier.get(0).substring(name.length() + 1)) + 1;
    documents.put(
        "%s.%012d".formatted(name, revision),
        new Stored(VERSION, Json.mapper().valueToTree(content)));
    earlier.forEach(documents::delete);
  }

  void remove(String name) {
    revisions().getOrDefault(name, List.of()).stream().sorted().forEach(documents::delete);
  }

  /** The keys of each name, newest first. */
  private Map<String, List<String>> revisions() {
    return documents.written().keySet().stream()
        .sorted(Comparator.reverseOrder())
        .collect(
            Collectors.groupingBy(
                key -> key.substring(0, key.lastIndexOf('.')), TreeMap::new, Collectors.toList()));
  }

  private Optional<T> read(List<String> keys) {
    for (String key : keys) {
      Optional<Stored> stored = documents.get(key);
      if (stored.isPresent() && stored.get().version() > VERSION) {
        throw LockstepException.refused(
            documents.location(key)
                + " has format "
                + stored.get().version()
                + ", and this Lockstep reads up to "
                + VERSION,
            "run the newer Lockstep that wrote it");
      } else if (stored.isPresent()) {
        return Optional.of(Json.mapper().convertValue(stored.get().content(), type));
      }
    }
    return Optional.empty();
  }
}
