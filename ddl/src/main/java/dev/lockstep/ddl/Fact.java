package dev.lockstep.ddl;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One thing about an object that a command changed, as {@code facts.sql} reports it.
 *
 * @param key tells apart the facts of one kind: an attribute number, or the OID of a constraint or
 *     label
 */
record Fact(
    String kind,
    long key,
    @Nullable String before,
    @Nullable String after,
    @Nullable String definition,
    List<Integer> columns) {

  static List<Fact> read(JsonNode facts) {
    return facts
        .valueStream()
        .map(
            fact ->
                new Fact(
                    fact.path("k").asText(),
                    fact.path("i").asLong(),
                    fact.path("o").textValue(),
                    fact.path("n").textValue(),
                    fact.path("d").textValue(),
                    fact.path("c").valueStream().map(JsonNode::asInt).toList()))
        .toList();
  }

  static Optional<Fact> find(List<Fact> facts, String kind, long key) {
    return facts.stream().filter(fact -> fact.key == key && fact.kind.equals(kind)).findFirst();
  }
}
