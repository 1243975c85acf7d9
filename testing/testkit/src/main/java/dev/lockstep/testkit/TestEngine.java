package dev.lockstep.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A real Trino, Spark or Flink in a process of its own, which ends with this one. It knows one
 * Iceberg catalog at a time, under the name {@code lockstep}, which is also its default.
 */
public final class TestEngine implements AutoCloseable {
  /** For tests, which end before the optimising compiler pays off. */
  public static final List<String> QUICK_START =
      List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:ReservedCodeCacheSize=256m");

  private static final List<String> OPENED_FOR_SPARK =
      List.of(
          "java.lang",
          "java.lang.invoke",
          "java.net",
          "java.nio",
          "java.util",
          "sun.nio.ch",
          "sun.util.calendar");

  private final String name;
  private final Path log;
  private final Process process;
  private final DataOutputStream requests;
  private final DataInputStream answers;

  /** A query that the engine refused or could not finish, with the engine's message. */
  public static final class QueryFailedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public QueryFailedException(String message) {
      super(message);
    }
  }

  private TestEngine(String name, Path javaHome, List<String> options, List<String> ownOptions)
      throws IOException, InterruptedException {
    this.name = name;
    Path folder = EngineBuild.of(name, javaHome);
    log = folder.resolve("engine.log");
    List<String> command = new ArrayList<>();
    command.add(javaHome.resolve("bin/java").toString());
    command.addAll(options);
    command.addAll(ownOptions);
    command.add("-Djava.io.tmpdir=" + Files.createTempDirectory(folder, "run"));
    command.addAll(
        List.of("-Xmx4g", "-Xlog:disable", "-Duser.timezone=UTC", "@arguments", "EngineMain"));
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(folder.toFile()).redirectError(log.toFile());
    builder.environment().put("AWS_EC2_METADATA_DISABLED", "true");
    builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    process = builder.start();
    requests = new DataOutputStream(process.getOutputStream());
    answers = new DataInputStream(process.getInputStream());
  }

  /** Starts Trino in the background, on a JVM with these options. The first call waits for it. */
  public static TestEngine trino(List<String> options) throws IOException, InterruptedException {
    return new TestEngine(
        "trino",
        EngineBuild.java25(),
        options,
        List.of(
            "--add-modules=jdk.incubator.vector",
            "--enable-native-access=ALL-UNNAMED",
            "--sun-misc-unsafe-memory-access=allow",
            "-Djdk.attach.allowAttachSelf=true"));
  }

  /** Starts Spark likewise. */
  public static TestEngine spark(List<String> options) throws IOException, InterruptedException {
    return new TestEngine(
        "spark",
        Path.of(System.getProperty("java.home")),
        options,
        OPENED_FOR_SPARK.stream()
            .map(opened -> "--add-opens=java.base/" + opened + "=ALL-UNNAMED")
            .toList());
  }

  /** Starts Flink SQL likewise. Its default catalog stays its own. */
  public static TestEngine flink(List<String> options) throws IOException, InterruptedException {
    return new TestEngine("flink", Path.of(System.getProperty("java.home")), options, List.of());
  }

  /** Points the engine at a catalog, by the engine's own properties for one. */
  public void attach(Map<String, String> catalog) {
    exchange("", catalog);
  }

  /** Points the engine at an embedded lake. */
  public void attach(Path lake) {
    String uri = "jdbc:sqlite:" + lake.resolve("catalog.db") + "?busy_timeout=30000";
    attach(
        name.equals("trino")
            ? Map.of(
                "iceberg.catalog.type", "jdbc",
                "iceberg.jdbc-catalog.catalog-name", "lockstep",
                "iceberg.jdbc-catalog.driver-class", "org.sqlite.JDBC",
                "iceberg.jdbc-catalog.connection-url", uri,
                "iceberg.jdbc-catalog.default-warehouse-dir", "file://" + lake,
                "fs.local.enabled", "true",
                "local.location", "/")
            : Map.of(
                name.equals("flink") ? "catalog-impl" : "type",
                name.equals("flink") ? "org.apache.iceberg.jdbc.JdbcCatalog" : "jdbc",
                "uri",
                uri,
                "warehouse",
                "file://" + lake,
                "jdbc.schema-version",
                "V1",
                "cache-enabled",
                "false"));
  }

  /** Every row of a query, with each value as text and a null as {@code NULL}. */
  public List<List<String>> query(String sql) {
    return exchange(sql, Map.of());
  }

  private synchronized List<List<String>> exchange(String sql, Map<String, String> catalog) {
    try {
      write(sql);
      requests.writeInt(catalog.size());
      for (Map.Entry<String, String> property : catalog.entrySet()) {
        write(property.getKey());
        write(property.getValue());
      }
      requests.flush();
      int count = answers.readInt();
      if (count < 0) {
        throw new QueryFailedException(name + " failed on " + sql + ": " + read());
      }
      List<List<String>> rows = new ArrayList<>();
      while (rows.size() < count) {
        List<String> row = new ArrayList<>();
        for (int left = answers.readInt(); left > 0; left--) {
          row.add(read());
        }
        rows.add(row);
      }
      return rows;
    } catch (IOException e) {
      throw new UncheckedIOException(name + " has stopped; see " + log, e);
    }
  }

  private void write(String text) throws IOException {
    byte[] bytes = text.getBytes(UTF_8);
    requests.writeInt(bytes.length);
    requests.write(bytes);
  }

  private String read() throws IOException {
    return new String(answers.readNBytes(answers.readInt()), UTF_8);
  }

  @Override
  public String toString() {
    return name;
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
