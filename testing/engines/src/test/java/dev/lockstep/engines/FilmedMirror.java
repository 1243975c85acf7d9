package dev.lockstep.engines;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.TestMirror;
import dev.lockstep.sink.lake.LakeSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A mirror whose catalog can be put back to each single commit, and the states that its source had.
 */
final class FilmedMirror implements AutoCloseable {
  private static final String LAKE =
      "{catalog: {type: jdbc, uri: 'jdbc:sqlite:%1$s/catalog.db?busy_timeout=60000',"
          + " warehouse: 'file://%1$s', io-impl: dev.lockstep.engines.KeepingFileIO}}";

  final TestMirror mirror;
  final Path frozen;

  private final Path lake;
  private final String query;
  private final List<List<String>> sourceStates = new ArrayList<>();
  private final CatalogFilm film;

  /**
   * What a reader made of the frames.
   *
   * @param states the number of each state that it showed, in order
   */
  record Seen(List<Integer> states, List<Integer> refusals) {}

  /**
   * @param query with a place for the schema
   * @param setup the first transaction, which is mirrored before the film begins
   */
  FilmedMirror(Path folder, String query, String setup) throws IOException, SQLException {
    this.query = query;
    lake = Files.createDirectory(folder.resolve("lake"));
    frozen = Files.createDirectory(folder.resolve("frozen"));
    mirror = new TestMirror(folder).set("lake", LAKE.formatted(lake));
    commit(setup).sync();
    film = new CatalogFilm(lake, frozen);
  }

  TestMirror commit(String transaction) {
    mirror.execute(transaction);
    sourceStates.add(Reader.of(mirror.source()).sorted(query.formatted("public")));
    return mirror;
  }

  /** The lake as the frozen catalog has it. */
  LakeSettings settings() {
    Map<String, String> catalog =
        Map.of(
            "type", "jdbc",
            "uri", "jdbc:sqlite:" + frozen.resolve("catalog.db") + "?busy_timeout=60000",
            "warehouse", "file://" + lake);
    return new LakeSettings(mirror.lake().settings().mirror(), "", null, catalog, "lockstep");
  }

  /**
   * Asserts that each reader shows only real states, and never goes back.
   *
   * @param schemas that of each reader's views
   * @param watched an SQL condition on {@code iceberg_tables}; a commit to any other row is skipped
   */
  Map<Reader, Seen> replay(Map<Reader, String> schemas, String watched) throws SQLException {
    Map<Reader, Seen> seen = new HashMap<>();
    schemas
        .keySet()
        .forEach(reader -> seen.put(reader, new Seen(new ArrayList<>(), new ArrayList<>())));
    for (int frame : film.frames(watched)) {
      film.freezeAfter(frame);
      List.copyOf(schemas.keySet()).parallelStream()
          .forEach(
              reader -> {
                Optional<List<String>> rows =
                    reader.unlessRefused(query.formatted(schemas.get(reader)));
                if (rows.isEmpty()) {
                  seen.get(reader).refusals().add(frame);
                } else {
                  assertThat(rows.get())
                      .as("%s after %s commits", reader, frame)
                      .isIn(sourceStates);
                  seen.get(reader).states().add(sourceStates.indexOf(rows.get()));
                }
              });
    }
    seen.forEach(
        (reader, own) ->
            assertThat(own.states()).as("the states that %s showed", reader).isSorted());
    return seen;
  }

  void freezeAtTheEnd() throws SQLException {
    film.freezeAfter(Collections.max(film.frames("true")));
  }

  @Override
  public void close() throws SQLException {
    film.close();
    mirror.close();
  }
}
