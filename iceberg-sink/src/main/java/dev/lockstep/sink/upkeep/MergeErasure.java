package dev.lockstep.sink.upkeep;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.core.retention.Lifetimes;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/** Takes the rows' values out of the history of merges. */
public final class MergeErasure {
  private static final String REASON = "its values were erased";

  private MergeErasure() {}

  /**
   * Under {@code erase-within}, nothing says when one of those rows is deleted, so they all go once
   * the merge is a query age past.
   */
  public static void run(Lake lake, Lifetimes lifetimes) {
    if (lifetimes.erasePeriod() != null) {
      erase(lake, Instant.now().minus(lifetimes.queryAge()), merge -> true);
    }
  }

  /**
   * A merge has the names of its time, so any that is not known to be another table's may have been
   * the purged one's.
   *
   * @param others the source names of the tables that are not purged
   */
  static void purge(Lake lake, Set<String> others) {
    erase(lake, Instant.MAX, merge -> !others.containsAll(tablesOf(merge)));
  }

  private static List<String> tablesOf(JsonNode stored) {
    List<String> tables = new ArrayList<>();
    JsonNode merge = stored.path("content");
    merge.path("conflicts").forEach(conflict -> tables.add(conflict.at("/row/table").textValue()));
    merge.path("renumbered_keys").forEach(key -> tables.add(key.path("table").textValue()));
    tables.removeIf(Objects::isNull);
    return tables;
  }

  private static void erase(Lake lake, Instant before, Predicate<JsonNode> chosen) {
    Documents<JsonNode> merges = new Documents<>(lake, Documents.MERGES, JsonNode.class);
    for (String id : merges.writtenBefore(before)) {
      merges
          .get(id)
          .filter(chosen)
          .filter(merge -> !withoutValues(merge).equals(merge))
          .ifPresent(merge -> merges.put(id, withoutValues(merge)));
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
