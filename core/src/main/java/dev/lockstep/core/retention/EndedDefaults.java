package dev.lockstep.core.retention;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.core.json.Json;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Round;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Erases from stored documents the defaults of columns and tables that have left the mirror. A
 * default is the value of each row that was given no other, so it has to go with the rows.
 *
 * <p>A column's default stays until its target is past the column's end, as apply may need it up to
 * then. Documents are edited as JSON, which leaves all their other fields exactly as they are. Each
 * method returns whether it erased anything.
 */
public final class EndedDefaults {
  /** The columns that a table no longer has, by their origin and by their attribute number. */
  private record Ended(Predicate<Integer> origins, Predicate<Integer> numbers) {
    static final Ended ALL = new Ended(origin -> true, number -> true);
    static final Ended NONE = new Ended(origin -> false, number -> false);
  }

  private final Map<Integer, Ended> byTable = new HashMap<>();
  private final int nextTableId;

  /**
   * @param ofAllTables false if only a purge ends a default
   */
  public EndedDefaults(Boundary latest, Round round, boolean ofAllTables) {
    nextTableId = latest.nextTableId();
    Map<Integer, AppliedTable> applied = round.byId();
    for (MirroredTable table : latest.tables()) {
      AppliedTable target = applied.get(table.id());
      int wanted = ofAllTables ? Integer.MAX_VALUE : table.past().purgedVersion();
      byTable.put(
          table.id(),
          target == null ? Ended.NONE : ended(table, Math.min(wanted, target.shape().current())));
    }
  }

  /** A boundary as it may be stored. Capture keeps the defaults in memory until it restarts. */
  public static Boundary erasedFrom(Boundary end, Supplier<Round> round, boolean ofAllTables) {
    if (end.tables().stream()
        .flatMap(table -> table.shape().columns().stream())
        .noneMatch(column -> column.until() != 0 && column.initial() != null)) {
      return end;
    }
    JsonNode json = Json.mapper().valueToTree(end);
    new EndedDefaults(end, round.get(), ofAllTables).eraseFromTables(json.path("tables"));
    return Json.mapper().convertValue(json, Boundary.class);
  }

  public boolean eraseFromBatch(JsonNode batch) {
    return eraseFromTables(batch.path("end").path("tables"));
  }

  public boolean eraseFromRound(JsonNode round) {
    return eraseFromTables(round.path("tables"));
  }

  /** The record keeps its steps, but loses the text of the command, which has the default too. */
  public boolean eraseFromDdlRecord(int table, JsonNode record) {
    boolean changed = false;
    for (JsonNode step : record.path("subcommands")) {
      if (step.path("columns").valueStream().map(JsonNode::asInt).anyMatch(of(table).numbers())) {
        changed |= remove(step.path("column"), "expression");
        changed |= step.path("action").asText().equals("set_default") && remove(step, "definition");
        changed |= remove(record, "query");
      }
    }
    return changed;
  }

  private boolean eraseFromTables(JsonNode tables) {
    boolean changed = false;
    for (JsonNode table : tables) {
      Ended ended = of(table.path("id").asInt());
      for (JsonNode shape : table.findValues("shape")) {
        for (JsonNode column : shape.path("columns")) {
          if (ended.origins().test(column.path("origin").asInt()) && remove(column, "initial")) {
            endErasOf(table, column, shape);
            changed = true;
          }
        }
      }
      for (JsonNode column : table.path("source").path("columns")) {
        changed |=
            ended.numbers().test(column.path("number").asInt())
                && remove(column, "default_expression");
      }
    }
    return changed;
  }

  /** Without its default, the lake cannot show the times at which the table had a column. */
  private static void endErasOf(JsonNode table, JsonNode column, JsonNode shape) {
    int until =
        shape
            .path("columns")
            .valueStream()
            .filter(other -> other.path("origin").equals(column.path("origin")))
            .mapToInt(other -> other.path("until").asInt())
            .max()
            .orElse(0);
    for (JsonNode era : table.path("past").path("eras")) {
      int version = era.path("version").asInt();
      if (column.path("since").asInt() <= version && version < until) {
        remove(era, "whole_after");
      }
    }
  }

  /** A table that had an id and is no longer known has been purged. */
  private Ended of(int table) {
    return byTable.getOrDefault(table, table < nextTableId ? Ended.ALL : Ended.NONE);
  }

  private static Ended ended(MirroredTable table, int version) {
    Set<Integer> origins = new HashSet<>();
    Set<Integer> numbers = new HashSet<>();
    for (Column column : table.shape().columns()) {
      origins.add(column.origin());
      numbers.add(column.number());
    }
    for (Column column : table.shape().columns()) {
      if (column.until() == 0 || column.until() > version) {
        origins.remove(column.origin());
        numbers.remove(column.number());
      }
    }
    table.source().columns().forEach(column -> numbers.remove(column.number()));
    numbers.addAll(table.choice().masks().keySet());
    return new Ended(origins::contains, numbers::contains);
  }

  private static boolean remove(JsonNode object, String field) {
    return object instanceof ObjectNode fields && fields.remove(field) != null;
  }
}
