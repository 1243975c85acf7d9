package dev.lockstep.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A database, a backlog of changes to it, and how to mirror them.
 *
 * @param rows in each table at first
 * @param changes in the backlog, over all tables
 * @param rival whether Flink CDC runs too; it takes a slot for each table, so not for many
 * @param catalogMillis added to each call of the catalog
 */
record Scenario(
    String name,
    Mix mix,
    int tables,
    int rows,
    int changes,
    boolean rival,
    int parallelism,
    int catalogMillis) {
  /** The id of the last row of each backlog. */
  static final long LAST_ID = 2_000_000_000L;

  /** What a transaction holds. */
  enum Mix {
    INSERTS(100, 0, 0),
    MIXED(70, 25, 5),
    UPDATES(0, 100, 0),
    /** The transaction of pgbench, sent by pgbench. */
    SMALL(1, 3, 0),
    /** Rows with 8 kB out of line, which updates leave unchanged. */
    WIDE(50, 50, 0),
    /** The same with FULL identity, without which Flink CDC loses those values. */
    WIDE_FULL(50, 50, 0),
    /** As {@link #MIXED}, by a random {@code uuid}. */
    UUID(70, 25, 5),
    /** Updates by a random {@code uuid} that leave 8 kB of {@code jsonb} unchanged. */
    UUID_WIDE(0, 100, 0),
    /** The same with FULL identity, for the same reason as {@link #WIDE_FULL}. */
    UUID_WIDE_FULL(0, 100, 0),
    /** Rows with 100 MB that hardly compress. */
    HUGE(1, 1, 0);

    final int inserts;
    final int updates;
    final int deletes;

    Mix(int inserts, int updates, int deletes) {
      this.inserts = inserts;
      this.updates = updates;
      this.deletes = deletes;
    }

    boolean hasRandomKey() {
      return this == UUID || hasJsonNote();
    }

    boolean hasJsonNote() {
      return this == UUID_WIDE || this == UUID_WIDE_FULL;
    }

    boolean hasFullIdentity() {
      return this == WIDE_FULL || this == UUID_WIDE_FULL;
    }

    int size() {
      return inserts + updates + deletes;
    }
  }

  /** So little work that its figures are those of starting up. */
  static final Scenario START_UP = new Scenario("start-up", Mix.MIXED, 1, 100, 100, true, 2, 0);

  /** These run when none is named. */
  static final List<Scenario> USUAL =
      List.of(
          new Scenario("mixed", Mix.MIXED, 1, 1_000_000, 1_000_000, true, 2, 0),
          new Scenario("uuid", Mix.UUID, 1, 1_000_000, 1_000_000, true, 2, 0),
          new Scenario("uuid-wide", Mix.UUID_WIDE, 1, 50_000, 5_000, false, 2, 0),
          new Scenario("uuid-wide-full", Mix.UUID_WIDE_FULL, 1, 50_000, 5_000, true, 2, 0),
          new Scenario("inserts", Mix.INSERTS, 1, 100_000, 1_000_000, true, 2, 0),
          new Scenario("scattered", Mix.UPDATES, 1, 1_000_000, 200_000, true, 2, 0),
          new Scenario("pgbench", Mix.SMALL, 4, 50_000, 200_000, true, 2, 0),
          new Scenario("wide", Mix.WIDE_FULL, 1, 10_000, 20_000, true, 2, 0),
          new Scenario("wide-unchanged", Mix.WIDE, 1, 10_000, 20_000, false, 2, 0),
          new Scenario("100-mb-values", Mix.HUGE, 1, 2, 2, false, 2, 0),
          new Scenario("100-tables", Mix.MIXED, 100, 100, 10_000, false, 2, 0),
          new Scenario("1000-tables", Mix.MIXED, 1000, 100, 100_000, false, 2, 0),
          new Scenario("slow-catalog", Mix.MIXED, 100, 100, 10_000, false, 2, 200),
          new Scenario("inserts-large-table", Mix.INSERTS, 1, 1_000_000, 1_000_000, false, 2, 0),
          new Scenario("mixed-few-changes", Mix.MIXED, 1, 1_000_000, 100_000, false, 2, 0),
          new Scenario("mixed-small-table", Mix.MIXED, 1, 100_000, 100_000, false, 2, 0),
          new Scenario("mixed-one-writer", Mix.MIXED, 1, 1_000_000, 1_000_000, false, 1, 0));

  /** These take so long that they run only when named. */
  private static final List<Scenario> LONG =
      List.of(new Scenario("mixed-tenfold", Mix.MIXED, 1, 10_000_000, 10_000_000, false, 2, 0));

  static Scenario named(String name) {
    List<Scenario> all = Stream.concat(USUAL.stream(), LONG.stream()).toList();
    return all.stream()
        .filter(scenario -> scenario.name.equals(name))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "there is no scenario "
                        + name
                        + "; choose among "
                        + all.stream().map(Scenario::name).toList()));
  }

  Scenario withRival(boolean runs) {
    return new Scenario(name, mix, tables, rows, changes, runs, parallelism, catalogMillis);
  }

  List<String> tableNames() {
    return IntStream.rangeClosed(1, tables).mapToObj(number -> "t" + number).toList();
  }

  /** A script of the benchmark, with this scenario's numbers in it. */
  String script(String resource) throws IOException {
    return script(resource, Map.of());
  }

  /** The statement that commits the transactions from the one number up to before the other. */
  String transactions(long from, long until) throws IOException {
    return script("backlog.sql", Map.of("from", from, "until", until));
  }

  private String script(String resource, Map<String, Object> more) throws IOException {
    Map<String, Object> values =
        new HashMap<>(
            Map.of(
                "tables",
                tables,
                "rows",
                rows,
                "inserts",
                mix.inserts,
                "updates",
                mix.updates,
                "deletes",
                mix.deletes,
                "last",
                LAST_ID,
                "identity",
                mix.hasFullIdentity() ? "FULL" : "DEFAULT",
                "note",
                note(),
                "noteType",
                mix.hasJsonNote() ? "jsonb" : "text"));
    values.putAll(
        mix.hasRandomKey()
            ? Map.of(
                "key",
                "uid",
                "keyType",
                "uuid",
                "keyOfN",
                "md5('k' || n)::uuid",
                "moreColumns",
                ", uid uuid",
                "moreValues",
                ", key_of(n)")
            : Map.of(
                "key",
                "id",
                "keyType",
                "bigint",
                "keyOfN",
                "n",
                "moreColumns",
                "",
                "moreValues",
                ""));
    values.putAll(more);
    return Pattern.compile("\\{(\\w+)}")
        .matcher(resource(resource))
        .replaceAll(hole -> Matcher.quoteReplacement(String.valueOf(values.get(hole.group(1)))));
  }

  private String note() {
    String digests = "string_agg(md5(n || '/' || part), '')";
    return switch (mix) {
      case HUGE -> digests + " FROM generate_series(1, " + (100 << 20) / 32 + ") part";
      case WIDE, WIDE_FULL -> digests + " FROM generate_series(1, 250) part";
      case UUID_WIDE, UUID_WIDE_FULL ->
          "jsonb_build_object('digests', " + digests + ") FROM generate_series(1, 250) part";
      default -> "'about ' || md5('n' || n)";
    };
  }

  static String resource(String name) throws IOException {
    try (InputStream in = requireNonNull(Scenario.class.getResourceAsStream(name))) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
