package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.core.json.Json;
import dev.lockstep.mirror.config.ConfigFile;
import dev.lockstep.mirror.config.PortableConfig;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.testkit.TestDatabase;
import dev.lockstep.testkit.TestPostgres;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A database and a config file, for commands to work on. */
public final class Mirror implements AutoCloseable {
  private final TestDatabase database;
  private final Path folder;

  public Mirror(Path folder, String... scripts) {
    this(TestPostgres.shared().newDatabase(), folder, scripts);
  }

  public Mirror(TestDatabase database, Path folder, String... scripts) {
    this.database = database;
    this.folder = folder;
    database.execute(scripts);
    configure(database.url(), "");
  }

  /** Writes the config anew. The extra lines follow {@code source.url}. */
  public Mirror configure(String url, String extra) {
    String yaml =
        "name: %s\ncapture-interval: 200ms\nvisibility-delay: 10ms\nparallelism: 1\nsource:\n  url: %s\n%s";
    try {
      Files.writeString(file(), yaml.formatted(database.name(), url, extra));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return this;
  }

  public TestDatabase database() {
    return database;
  }

  public Path file() {
    return folder.resolve("lockstep.yaml");
  }

  public PortableConfig config() {
    return ConfigFile.load(file());
  }

  public Lake lake() {
    return Lake.open(config().resolve().lake());
  }

  public Outcome run(String command, Object... arguments) {
    return Outcome.of(
        Stream.concat(Stream.of(command, "-c", file()), Stream.of(arguments)).toArray());
  }

  /** Starts a command as a process of its own, with all its output in the log. */
  public Process spawn(String heap, Path log, String... words) throws IOException {
    ProcessBuilder command =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            heap,
            "-cp",
            System.getProperty("java.class.path"),
            Main.class.getName());
    command.command().addAll(List.of(words));
    command.command().add("--config=" + file());
    return command.redirectErrorStream(true).redirectOutput(log.toFile()).start();
  }

  /** Runs a command that has to succeed. */
  public Outcome must(String command, Object... arguments) {
    Outcome outcome = run(command, arguments);
    assertThat(outcome.exitCode()).as(outcome.toString()).isZero();
    return outcome;
  }

  /** The rows of a query, as lines of CSV. */
  public List<String> rows(String sql, Object... options) {
    Object[] arguments =
        Stream.concat(Stream.of(options), Stream.of("--format", "csv", sql)).toArray();
    return must("query", arguments).out().lines().skip(1).toList();
  }

  /** The files of the lake that have a text in them, be it inside Parquet or Avro. */
  public List<String> filesWith(String text) throws IOException {
    try (Stream<Path> files = Files.walk(folder.resolve("lake"))) {
      return files
          .filter(Files::isRegularFile)
          .filter(file -> FileContents.of(file).contains(text))
          .map(Path::toString)
          .toList();
    }
  }

  /** By the server's clock, which dates its commits. */
  public String now() {
    return database.query("SELECT clock_timestamp()::text").get(0).get(0);
  }

  public JsonNode status() {
    return Json.read(must("status", "--json").out(), JsonNode.class);
  }

  /** Creates a role that may log in and has these attributes, and returns its URL. */
  public String newRole(String attributes) {
    database.execute("CREATE ROLE " + role() + " LOGIN PASSWORD 'hunter2' " + attributes);
    return database.url(role(), "hunter2");
  }

  public String role() {
    return database.name() + "_role";
  }

  @Override
  public void close() {
    database.close();
  }
}
