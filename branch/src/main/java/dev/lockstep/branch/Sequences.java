package dev.lockstep.branch;

import dev.lockstep.sink.value.ValueType;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Draws the target's keys for the source's new rows, and keeps its sequences ahead of its values.
 */
final class Sequences {
  private final Session session;
  private final Map<Long, Relation> relations;
  private final Pairing pairing;
  private final Map<NewKeys.Origin, Map<String, String>> drawn = new HashMap<>();

  Sequences(Session session, Map<Long, Relation> relations, Pairing pairing) {
    this.session = session;
    this.relations = relations;
    this.pairing = pairing;
  }

  /** Draws in the source's order, so that the new keys keep it. */
  void draw(Collection<NewKeys.Token> tokens) throws SQLException {
    Map<NewKeys.Origin, List<String>> wanted =
        tokens.stream()
            .distinct()
            .sorted(
                Comparator.comparing((NewKeys.Token token) -> token.value().length())
                    .thenComparing(NewKeys.Token::value))
            .collect(
                Collectors.groupingBy(
                    NewKeys.Token::origin,
                    Collectors.mapping(NewKeys.Token::value, Collectors.toList())));
    for (Map.Entry<NewKeys.Origin, List<String>> column : wanted.entrySet()) {
      NewKeys.Origin origin = column.getKey();
      Relation table = relations.get(pairing.table(origin.table()));
      int number = pairing.column(origin.table(), origin.column());
      if (table != null && table.fields().containsKey(number) && isCounted(table.field(number))) {
        if (table.key().indexOf(number) == 0) {
          movePast(
              table.field(number),
              "(SELECT max(" + table.column(number) + ") FROM " + table.only() + ")");
        }
        // Below the source's first new key may lie old ones that only the target has deleted.
        movePast(table.field(number), "(" + (Long.parseLong(column.getValue().get(0)) - 1) + ")");
        List<String> values =
            session.column(
                "SELECT nextval(?::oid) FROM generate_series(1, ?::int)",
                Long.toString(table.field(number).sequence()),
                Integer.toString(column.getValue().size()));
        Map<String, String> keys = drawn.computeIfAbsent(origin, absent -> new HashMap<>());
        IntStream.range(0, values.size())
            .forEach(i -> keys.put(column.getValue().get(i), values.get(i)));
      }
    }
  }

  @Nullable String resolve(@Nullable String value) {
    return NewKeys.Token.parse(value)
        .map(
            token ->
                drawn
                    .getOrDefault(token.origin(), Map.of())
                    .getOrDefault(token.value(), token.value()))
        .orElse(value);
  }

  /** Moves a table's sequences past values that were written as the source had them. */
  void movePast(Relation table, List<Row> written) throws SQLException {
    for (Map.Entry<Integer, Relation.Field> column : table.fields().entrySet()) {
      if (isCounted(column.getValue())) {
        OptionalLong largest =
            written.stream()
                .flatMap(row -> Stream.ofNullable(row.get(column.getKey())))
                .mapToLong(Long::parseLong)
                .max();
        if (largest.isPresent()) {
          movePast(column.getValue(), Long.toString(largest.getAsLong()));
        }
      }
    }
  }

  Pairing withDrawnKeys() {
    Pairing all = pairing;
    for (Map.Entry<NewKeys.Origin, Map<String, String>> column : drawn.entrySet()) {
      all = all.withKeys(column.getKey().table(), column.getKey().column(), column.getValue());
    }
    return all;
  }

  private static boolean isCounted(Relation.Field field) {
    return field.sequence() != 0
        && Set.of(ValueType.Kind.INT, ValueType.Kind.LONG).contains(field.type().kind());
  }

  private void movePast(Relation.Field field, String largest) throws SQLException {
    session.query(
        "SELECT setval(seqrelid, top) FROM pg_sequence, (SELECT "
            + largest
            + "::int8 AS top) t WHERE seqrelid = ? AND seqincrement > 0"
            + " AND top <= seqmax AND top > coalesce(pg_sequence_last_value(seqrelid), seqstart - 1)",
        Long.toString(field.sequence()));
  }
}
