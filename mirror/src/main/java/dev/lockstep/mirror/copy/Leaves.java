package dev.lockstep.mirror.copy;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.postgres.copy.LeafReader;
import dev.lockstep.postgres.copy.Range;
import dev.lockstep.postgres.copy.Ranges;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.sink.copy.CopiedRange;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The leaves of a copy, as they were just before its snapshot.
 *
 * @param descriptions by OID, as are the others
 * @param divisible those that can be read in parts
 * @param unwritten whether none of them has ever had a row
 * @param weight how many pages each of theirs stands for, with those of its TOAST values
 */
record Leaves(
    Map<Long, TableDescription> descriptions,
    Map<Long, Long> pages,
    Set<Long> divisible,
    boolean unwritten,
    long weight) {
  /** A truncate or a rewrite would have left another file node, and a vacuum a count of rows. */
  private static final String WRITTEN =
      "SELECT count(*) FROM pg_class WHERE oid = ANY (?::oid[]) AND (relfilenode <> oid OR reltuples >= 0)";

  static Leaves measure(Connection source, MirroredTable table, List<TableDescription> leaves)
      throws SQLException {
    Map<Long, TableDescription> descriptions = new TreeMap<>();
    Set<Long> divisible = new HashSet<>();
    for (TableDescription leaf : leaves) {
      descriptions.put(leaf.oid(), leaf);
      if (LeafReader.of(source, table, leaf.oid(), Queries.name(leaf), true).planned()) {
        divisible.add(leaf.oid());
      }
    }
    Map<Long, Long> pages = new TreeMap<>();
    // Measuring takes each leaf's lock for a moment, and must not wait for it.
    source.setAutoCommit(false);
    Queries.execute(source, "SET LOCAL lock_timeout = '50ms'");
    Queries.list(
            source,
            row -> Map.entry(row.getLong(1), row.getLong(2)),
            "SELECT leaf, pg_relation_size(leaf::oid) / current_setting('block_size')::int FROM unnest(?) leaf",
            descriptions.keySet())
        .forEach(size -> pages.put(size.getKey(), size.getValue()));
    long weight =
        Queries.number(
            source,
            "SELECT 1 + div(coalesce(sum(pg_relation_size(reltoastrelid)), 0), 1 + coalesce(sum(pg_relation_size(oid)), 0))::int8"
                + " FROM pg_class WHERE oid = ANY (?::oid[])",
            descriptions.keySet());
    boolean unwritten =
        pages.values().stream().allMatch(size -> size == 0)
            && Queries.number(source, WRITTEN, descriptions.keySet()) == 0;
    source.setAutoCommit(true);
    return new Leaves(descriptions, pages, divisible, unwritten, weight);
  }

  TableDescription get(long leaf) {
    return requireNonNull(descriptions.get(leaf));
  }

  long allPages() {
    return pages.values().stream().mapToLong(size -> size).sum();
  }

  /** The ranges that are left when these have been copied. */
  List<Range> unread(List<CopiedRange> copied) {
    Map<Long, List<CopiedRange>> byLeaf = copied.stream().collect(groupingBy(CopiedRange::leaf));
    return descriptions.keySet().stream()
        .flatMap(leaf -> unread(leaf, byLeaf.getOrDefault(leaf, List.of())).stream())
        .toList();
  }

  List<Range> unread(long leaf, List<CopiedRange> copied) {
    return Ranges.unread(
        leaf,
        pages.getOrDefault(leaf, 0L),
        copied.stream()
            .map(range -> new Range(leaf, range.from(), range.pages(), range.last()))
            .toList());
  }
}
