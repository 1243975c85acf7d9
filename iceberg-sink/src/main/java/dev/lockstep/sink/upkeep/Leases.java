package dev.lockstep.sink.upkeep;

import static java.util.stream.Collectors.toMap;

import dev.lockstep.core.json.StoredDocument;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import java.util.Map;

/** Claims on the changelogs that outrank retention, such as a living branch has. */
public final class Leases {
  @StoredDocument(name = "lease")
  private record Lease(long fromBatch) {}

  private final Documents<Lease> documents;

  public Leases(Lake lake) {
    this.documents = new Documents<>(lake, "leases", Lease.class);
  }

  /** Keeps the changes of this batch and all later ones. */
  public void hold(String name, long fromBatch) {
    documents.put(name, new Lease(fromBatch));
  }

  public void release(String name) {
    documents.delete(name);
  }

  /** The first batch that each lease keeps. */
  public Map<String, Long> all() {
    return documents.byKey().entrySet().stream()
        .collect(toMap(Map.Entry::getKey, lease -> lease.getValue().fromBatch()));
  }

  /** No batch before this one is kept by a lease. */
  public long firstKept() {
    return all().values().stream().min(Long::compare).orElse(Long.MAX_VALUE);
  }
}
