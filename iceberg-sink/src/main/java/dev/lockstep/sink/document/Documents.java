package dev.lockstep.sink.document;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.json.StoredFormat;
import dev.lockstep.sink.lake.Lake;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The JSON documents of one kind, each under a key. A change is whole or absent after any crash.
 */
public final class Documents<T> {
  /** The kind of the notes that wait for capture to reach their place in the WAL. */
  public static final String NOTES = "notes";

  /** The kind of the documents that describe a branch each. */
  public static final String BRANCHES = "branches";

  /** The kind of the documents that describe a finished merge each. */
  public static final String MERGES = "merges";

  private final DocumentTable table;
  private final String kind;
  private final StoredFormat<T> format;

  public Documents(Lake lake, String kind, Class<T> type) {
    this.table = new DocumentTable(lake);
    this.kind = kind;
    this.format = StoredFormat.of(type);
  }

  /**
   * @param others land in the same commit, and may be of other kinds
   */
  public void put(Object key, T document, DocumentTable.Entry... others) {
    List<DocumentTable.Entry> entries =
        Stream.concat(Stream.of(entry(key, document)), Stream.of(others)).toList();
    table.replace(
        entries.stream()
            .collect(
                groupingBy(DocumentTable.Entry::kind, mapping(DocumentTable.Entry::key, toSet()))),
        entries);
  }

  /** A document that is to be stored together with another. */
  public DocumentTable.Entry entry(Object key, T document) {
    return new DocumentTable.Entry(kind, key.toString(), Instant.now(), format.write(document));
  }

  public Optional<T> get(Object key) {
    return table.read(kind, key.toString()).stream().findFirst().map(this::parse);
  }

  /** In the order of their keys. */
  public Map<String, T> byKey() {
    Map<String, T> documents = new TreeMap<>();
    table.read(kind, null).forEach(entry -> documents.put(entry.key(), parse(entry)));
    return documents;
  }

  public List<T> all() {
    return List.copyOf(byKey().values());
  }

  /** The keys of those that were last written before a time. */
  public List<String> writtenBefore(Instant time) {
    return table.read(kind, null).stream()
        .filter(entry -> entry.writtenAt().isBefore(time))
        .map(DocumentTable.Entry::key)
        .toList();
  }

  /** A value that differs once any of them has changed, and costs no reading of them. */
  public Object stamp() {
    return table.stamp(kind);
  }

  public void delete(Object key) {
    deleteAll(List.of(key.toString()));
  }

  public void deleteAll(Collection<String> keys) {
    if (!keys.isEmpty()) {
      table.replace(Map.of(kind, Set.copyOf(keys)), List.of());
    }
  }

  private T parse(DocumentTable.Entry entry) {
    return format.read(entry.json(), "the document " + kind + "/" + entry.key());
  }
}
