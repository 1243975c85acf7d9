package dev.lockstep.cli.query;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.value.ValueType;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.lake.Watermarks;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.util.Tasks;
import org.jspecify.annotations.Nullable;

/**
 * Runs queries over a lake's targets, live views, change feeds and other tables. Not thread-safe.
 */
public final class LakeQuery implements AutoCloseable {
  /** How much of a remote lake is kept on the local disk, unless the caller says otherwise. */
  public static final int DEFAULT_CACHE_MIB = 4096;

  /** A view is out of step for the visibility delay after its table is renamed. */
  private static final Duration DEFAULT_VIEW_TIMEOUT = Duration.ofSeconds(10);

  private static final String COMMENTS = "(?:[\\s\\uFEFF]|--[^\\n]*+|/\\*.*?\\*/)*+";
  private static final Pattern EXPLAIN =
      Pattern.compile("(?is)" + COMMENTS + "(EXPLAIN(?:\\s+ANALY[SZ]E)?)\\s(.*)");

  /** DuckDB's own lists only its current schema. */
  private static final Pattern SHOW_TABLES =
      Pattern.compile("(?is)" + COMMENTS + "SHOW\\s+TABLES" + COMMENTS + ";*" + COMMENTS);

  private static final String ALL_TABLES =
      "SELECT table_schema AS schema, table_name AS name FROM information_schema.tables ORDER BY 1, 2";

  private static final Duration PAUSE = Duration.ofMillis(200);

  private final Lake lake;
  private final Duration viewTimeout;
  private final Watermarks watermarks;
  private final Path folder;
  private final Thread cleanUp = new Thread(this::deleteFolder);
  private final LocalFiles localFiles;
  private final DuckDb duck;
  private final Bindings bindings;
  private final Map<String, ValueType> types = new HashMap<>();
  private AsOf asOf = new AsOf.Now();

  /** Makes something of a query's rows, which are gone once it returns. */
  @FunctionalInterface
  public interface Reader<T> {
    T read(ResultSet rows) throws SQLException;
  }

  public LakeQuery(Lake lake) {
    this(lake, DEFAULT_CACHE_MIB, DEFAULT_VIEW_TIMEOUT);
  }

  /**
   * Starts DuckDB. The lake stays the caller's to close.
   *
   * @param cacheMib how much of a remote lake to keep on the local disk, until this is closed
   * @param viewTimeout how long to wait for a live view that the mirror is updating
   */
  public LakeQuery(Lake lake, int cacheMib, Duration viewTimeout) {
    this.lake = lake;
    this.viewTimeout = viewTimeout;
    this.watermarks = new Watermarks(lake);
    try {
      this.folder = Files.createTempDirectory("lockstep-query");
      this.duck = new DuckDb(folder.resolve("spill"));
    } catch (IOException | SQLException e) {
      throw LockstepException.external(
          "cannot start DuckDB: " + e.getMessage(), "make room in the temporary folder", e);
    }
    this.localFiles = new LocalFiles(folder, (long) cacheMib << 20);
    this.bindings = new Bindings(duck);
    Runtime.getRuntime().addShutdownHook(cleanUp);
  }

  /** Has the next queries see the targets and the live views at this moment. */
  public LakeQuery asOf(AsOf moment) {
    asOf = moment;
    return this;
  }

  /** Makes the query fail that DuckDB is running for another thread. */
  public void cancel() {
    duck.cancel();
  }

  /** The columns of every table and view of the catalog's mirrors. */
  Map<TableIdentifier, Schema> list() {
    return mirrors(Set.of()).list();
  }

  /**
   * Prints a query's rows in the text format of PostgreSQL's {@code COPY}, and returns their
   * number.
   */
  long printForCopy(String sql, PrintWriter out) {
    Path file = folder.resolve("result.parquet");
    try {
      duck.execute(
          "COPY (FROM query(%s)) TO %s (FORMAT parquet, FIELD_IDS 'auto', COMPRESSION zstd)"
              .formatted(duck.literal(prepare(sql)), duck.literal(file.toString())));
    } catch (SQLException e) {
      throw failure(String.valueOf(e.getMessage()));
    }
    return CopyOutput.print(file, types, out);
  }

  /** Runs one query in DuckDB's SQL. All live views in it stand at one source commit. */
  public <T> T run(String sql, Reader<T> reader) {
    return run(sql, UnaryOperator.identity(), reader);
  }

  /** Every row of a query, with each value as DuckDB's exact text of it. */
  public List<List<@Nullable String>> rows(String sql) {
    return runMapped(sql, TextRows.AS_TEXT, TextRows::all);
  }

  /** Runs a query, and passes each of its columns through an expression of {@code COLUMNS(*)}. */
  <T> T runMapped(String sql, String expression, Reader<T> reader) {
    return run(
        sql, query -> "SELECT " + expression + " FROM query(" + duck.literal(query) + ")", reader);
  }

  private <T> T run(String sql, UnaryOperator<String> statement, Reader<T> reader) {
    try {
      return duck.query(statement.apply(prepare(sql)), reader);
    } catch (SQLException e) {
      throw failure(String.valueOf(e.getMessage()));
    }
  }

  /** Binds the names in a statement, and returns the query that gives its result. */
  private String prepare(String sql) throws SQLException {
    Matcher explain = EXPLAIN.matcher(sql);
    if (explain.matches()) {
      String plan =
          duck.query(
              explain.group(1)
                  + " "
                  + bindWhenInStep(explain.group(2), !explain.group(1).equalsIgnoreCase("EXPLAIN")),
              rows -> rows.next() ? rows.getString(2) : "");
      return "SELECT unnest(string_split(%s, chr(10))) AS plan"
          .formatted(duck.literal(plan.strip()));
    }
    return bindWhenInStep(SHOW_TABLES.matcher(sql).matches() ? ALL_TABLES : sql, true);
  }

  /**
   * @param runs false if only its plan is wanted, which needs no row
   */
  private String bindWhenInStep(String sql, boolean runs) throws SQLException {
    NamedTables named = new NamedTables(sql, duck, lake.catalog());
    try {
      Tasks.foreach(named)
          .retry(Integer.MAX_VALUE - 1)
          .exponentialBackoff(PAUSE.toMillis(), PAUSE.toMillis(), viewTimeout.toMillis(), 1)
          .onlyRetryOn(PresentRelations.OutOfStepException.class)
          .run(tables -> bind(tables, runs), SQLException.class);
    } catch (PresentRelations.OutOfStepException e) {
      throw LockstepException.external(
          String.valueOf(e.getMessage()), "if this lasts, see `lockstep status`", null);
    }
    return named.sql();
  }

  private void bind(NamedTables named, boolean runs) throws SQLException {
    localFiles.startQuery();
    bindings.clear();
    types.clear();
    new LocalFileIO().deletePrefix(pastFolder().toString());
    Mirrors mirrors = mirrors(named.tables());
    if (named.listsTables()) {
      for (Map.Entry<TableIdentifier, Schema> table : mirrors.list().entrySet()) {
        bindings.declare(table.getKey(), table.getValue());
      }
    }
    Map<TableIdentifier, Relation> relations = new LinkedHashMap<>();
    for (TableIdentifier id : named.tables()) {
      Relation relation = mirrors.find(id);
      relations.put(id, relation);
      relation.types().forEach(types::putIfAbsent);
      bindings.declare(id, relation.schema());
    }
    Needs needs = new Needs(duck, named);
    for (Map.Entry<TableIdentifier, Relation> each : relations.entrySet()) {
      TableIdentifier id = each.getKey();
      Relation relation = each.getValue();
      Need need = needs.of(Bindings.schemaOf(id), id.name(), relation.schema());
      bindings.define(id, relation.rows().sql(runs ? need : new Need(Set.of(), need.filter())));
    }
  }

  private Mirrors mirrors(Set<TableIdentifier> named) {
    ParquetScan scan = new ParquetScan(duck, localFiles);
    return new Mirrors(lake, mirror -> relations(mirror, named, scan), scan);
  }

  private Relations relations(Lake mirror, Set<TableIdentifier> named, ParquetScan scan) {
    Relations present =
        new PresentRelations(
            mirror, mirror.equals(lake) ? watermarks : new Watermarks(mirror), duck, scan);
    if (asOf instanceof AsOf.Time moment) {
      Set<TableIdentifier> names = named.stream().map(Mirrors::inLowerCase).collect(toSet());
      return new PastRelations(mirror, moment.time(), names, present, scan, pastFolder());
    } else if (asOf instanceof AsOf.Tag tag) {
      return new TaggedRelations(mirror, tag.name(), present, scan);
    }
    return present;
  }

  private Path pastFolder() {
    return folder.resolve("past");
  }

  private static LockstepException failure(String message) {
    // DuckDB goes on to quote the statement, which is not the one that the user wrote.
    String cause =
        message
            .replaceFirst("(?s)^.*pending query result\nError: ", "")
            .replaceFirst("(?s)\\s*LINE \\d+:.*", "");
    if (cause.startsWith("Catalog Error: Table")) {
      return LockstepException.usage(
          cause.lines().findFirst().orElse(cause),
          "name a table with its schema, as in public_live.orders");
    }
    return cause.startsWith("Binder Error") || cause.startsWith("Catalog Error")
        ? LockstepException.usage(cause, "the query is read as DuckDB's SQL")
        : LockstepException.refused(cause, "");
  }

  @Override
  public void close() {
    try {
      duck.close();
    } catch (SQLException e) {
      throw new IllegalStateException("cannot stop DuckDB", e);
    } finally {
      deleteFolder();
      Runtime.getRuntime().removeShutdownHook(cleanUp);
    }
  }

  /** It holds users' rows, so it goes after Ctrl-C too. */
  private void deleteFolder() {
    new LocalFileIO().deletePrefix(folder.toString());
  }
}
