package dev.lockstep.engines;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.cli.query.LakeQuery;
import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.view.PrintedViews;
import dev.lockstep.testkit.TestDatabase;
import dev.lockstep.testkit.TestEngine;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** An engine that reads a lake. Trino and Spark are started once, and shared by all tests. */
abstract class Reader {
  private static final List<Reader> ALL = new ArrayList<>();

  /** Trino, Spark and the query command's DuckDB, all pointed at an embedded lake. */
  static List<Reader> all(LakeSettings lake) {
    return all(lake.path(), lake);
  }

  /** The same for a lake whose {@code catalog.db} is in a folder of its own. */
  static synchronized List<Reader> all(Path catalog, LakeSettings lake) {
    if (ALL.isEmpty()) {
      ALL.addAll(start(TestEngine.QUICK_START));
    }
    ALL.forEach(reader -> reader.attach(catalog, lake));
    return List.copyOf(ALL);
  }

  static List<Reader> start(List<String> jvmOptions) {
    try {
      return List.of(
          new Separate(TestEngine.trino(jvmOptions)),
          new Separate(TestEngine.spark(jvmOptions)),
          new Embedded());
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException("cannot start the engines", e);
    }
  }

  /** The source, to compare with. */
  static Reader of(TestDatabase source) {
    return new Reader() {
      @Override
      List<List<String>> query(String sql) {
        return spellNulls(source.query(sql));
      }
    };
  }

  private static List<List<String>> spellNulls(List<List<String>> rows) {
    return rows.stream()
        .map(row -> row.stream().map(value -> requireNonNullElse(value, "NULL")).toList())
        .toList();
  }

  void attach(Path catalog, LakeSettings lake) {}

  /** Runs a query that has double quotes around names, and nowhere else. */
  abstract List<List<String>> query(String sql);

  /** The rows in the order given, each with spaces between its values. */
  final List<String> lines(String sql) {
    return query(sql).stream().map(row -> String.join(" ", row)).toList();
  }

  final List<String> sorted(String sql) {
    return lines(sql).stream().sorted().toList();
  }

  /** The sorted rows, or nothing if a view refused. Any other failure is thrown. */
  final Optional<List<String>> unlessRefused(String sql) {
    try {
      return Optional.of(sorted(sql));
    } catch (LockstepException | TestEngine.QueryFailedException e) {
      if (e.getMessage().contains("; retry the query")) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** What comes before the schema of a printed view. */
  final String ownCatalog() {
    return Map.of("trino", "own.", "spark", "spark_catalog.").getOrDefault(toString(), "");
  }

  /**
   * Runs what {@code lockstep views} prints. Trino's client would be told the catalog to run it in.
   */
  final void createViews(Lake lake, List<AppliedTable> tables) {
    PrintedViews.For engine = PrintedViews.For.valueOf(toString().toUpperCase(Locale.ROOT));
    for (String statement : new PrintedViews(lake, engine, "lockstep").statements(tables)) {
      query(is("trino") ? statement.replaceFirst(" \"", " own.\"") : statement);
    }
  }

  final boolean is(String name) {
    return toString().equals(name);
  }

  static final class Separate extends Reader {
    private final TestEngine engine;

    Separate(TestEngine engine) {
      this.engine = engine;
    }

    @Override
    void attach(Path catalog, LakeSettings lake) {
      engine.attach(catalog);
    }

    @Override
    List<List<String>> query(String sql) {
      return engine.query(is("trino") ? sql : sql.replace('"', '`'));
    }

    @Override
    public String toString() {
      return engine.toString();
    }
  }

  private static final class Embedded extends Reader {
    private Lake lake;
    private LakeQuery query;

    @Override
    void attach(Path catalog, LakeSettings settings) {
      if (lake != null) {
        query.close();
        lake.close();
      }
      lake = Lake.open(settings);
      query = new LakeQuery(lake, LakeQuery.DEFAULT_CACHE_MIB, Duration.ZERO);
    }

    @Override
    List<List<String>> query(String sql) {
      return spellNulls(query.rows(sql));
    }

    @Override
    public String toString() {
      return "duckdb";
    }
  }
}
