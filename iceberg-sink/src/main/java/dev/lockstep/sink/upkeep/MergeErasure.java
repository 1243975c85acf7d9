package dev.lockstep.sink.upkeep;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.core.retention.Lifetimes;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import java.time.Instant;

/**
 * Takes the rows' values out of the history of merges, under {@code erase-within}. Nothing says
 * when one of those rows is deleted, so they all go once the merge is a query age past.
 */
public final class MergeErasure {
  private static final String REASON = "its values were erased under erase-within";

  private MergeErasure() {}

  public static void run(Lake lake, Lifetimes lifetimes) {
    if (lifetimes.erasePeriod() != null) {
      Documents<JsonNode> merges = new Documents<>(lake, Documents.MERGES, JsonNode.class);
      for (String id : merges.writtenBefore(Instant.now().minus(lifetimes.queryAge()))) {
        merges
            .get(id)
            .filter(merge -> !withoutValues(merge).equals(merge))
            .ifPresent(merge -> merges.put(id, withoutValues(merge)));
      }
    }
  }

  /** What stays of a conflict is named, so that a field which is added later goes. */
  private static JsonNode withoutValues(JsonNode stored) {
    JsonNode erased = stored.deepCopy();
    ObjectNode merge = erased.withObjectProperty("content");
    merge.remove("renumbered_keys");
    for (JsonNode element : merge.path("conflicts")) {
      ObjectNode conflict = (ObjectNode) element;
      conflict.retain("conflict_id", "kind", "row", "object", "resolution").put("reason", REASON);
      if (conflict.get("row") instanceof ObjectNode row) {
        row.retain("kind", "table").putObject("key");
      }
    }
    return erased;
  }
}
