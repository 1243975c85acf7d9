package dev.lockstep.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.core.json.Json;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Processes of a stock Flink distribution, started by its own scripts, on loopback. */
final class FlinkCluster implements AutoCloseable {
  static final Path JOB_JAR = Parts.PROJECT.resolve("job/target/lockstep-job.jar");
  static final Path READER_JAR = Parts.PROJECT.resolve("flink-cdc/target/lockstep-flink-cdc.jar");

  static final List<Path> OPTIONAL_JARS =
      Stream.of("azure", "gcs", "hive")
          .map(
              name ->
                  Parts.PROJECT.resolve("optional/%1$s/target/lockstep-%1$s.jar".formatted(name)))
          .toList();

  private final Path distribution = Parts.installed("flink");
  private final Path home = Parts.newFolder("flink");
  private final int restPort = Parts.freePort();
  private final Map<String, String> environment = new HashMap<>();
  private final List<Program> programs = new ArrayList<>();
  private @Nullable Program jobManager;

  FlinkCluster(Map<String, String> settings, Map<String, String> variables) throws IOException {
    Map<String, Object> all = new TreeMap<>();
    Stream.of(
            "jobmanager.bind-host",
            "jobmanager.rpc.address",
            "taskmanager.bind-host",
            "taskmanager.host",
            "rest.address",
            "rest.bind-address")
        .forEach(key -> all.put(key, Parts.LOOPBACK));
    all.put("jobmanager.rpc.port", Parts.freePort());
    all.put("rest.port", restPort);
    all.put("jobmanager.memory.process.size", "1536m");
    all.put("taskmanager.memory.process.size", "1728m");
    all.put("io.tmp.dirs", home.toString());
    all.put("execution.checkpointing.dir", home.resolve("checkpoints").toUri().toString());
    all.put("execution.checkpointing.savepoint-dir", home.resolve("savepoints").toUri().toString());
    // These processes are short-lived: the optimising compiler would only compete with them.
    all.put("env.java.default-opts.all", "-XX:TieredStopAtLevel=1");
    all.putAll(settings);

    Path conf = Files.createDirectory(home.resolve("conf"));
    for (String file : List.of("config.yaml", "log4j-console.properties", "log4j-cli.properties")) {
      Files.copy(distribution.resolve("conf").resolve(file), conf.resolve(file));
    }
    Files.writeString(
        conf.resolve("log4j-console.properties"),
        "\nlogger.tasks.name = dev.lockstep.mirror.task.Worker\nlogger.tasks.level = DEBUG\n",
        StandardOpenOption.APPEND);
    JsonNode stock = Manifests.YAML.readTree(conf.resolve("config.yaml").toFile());
    all.put("env.java.opts.all", stock.at("/env/java/opts/all").asText());
    Manifests.YAML.writeValue(conf.resolve("config.yaml").toFile(), all);
    Files.createSymbolicLink(home.resolve("plugins"), distribution.resolve("plugins"));
    Files.createSymbolicLink(home.resolve("lib"), distribution.resolve("lib"));

    environment.putAll(variables);
    environment.put("FLINK_CONF_DIR", conf.toString());
    // Flink looks for usrlib beside this. Its scripts follow the link only with the slash.
    environment.put("FLINK_LIB_DIR", home.resolve("lib") + "/");
    environment.put("FLINK_LOG_DIR", Files.createDirectory(home.resolve("log")).toString());
    environment.put("FLINK_PID_DIR", home.toString());
  }

  void startSession() {
    jobManager = start("jobmanager.sh", List.of("start-foreground"));
    awaitThat("the JobManager to answer", () -> rest("/overview").has("taskmanagers"));
  }

  /** Starts a JobManager in application mode, with the jars where the Dockerfile puts them. */
  Program startApplication(String entryClass, List<String> arguments) throws IOException {
    Path usrlib = Files.createDirectories(home.resolve("usrlib"));
    for (Path jar : List.of(JOB_JAR, READER_JAR)) {
      Files.copy(jar, usrlib.resolve(jar.getFileName()));
    }
    List<String> all =
        new ArrayList<>(List.of("start-foreground", "--job-classname", entryClass, "--"));
    all.addAll(arguments);
    jobManager = start("standalone-job.sh", all);
    return jobManager;
  }

  Program startTaskManager(String id) {
    return start("taskmanager.sh", List.of("start-foreground", "-Dtaskmanager.resource-id=" + id));
  }

  /** Runs the {@code flink} command. */
  Program flink(Object... arguments) {
    return start("flink", List.of(arguments));
  }

  JsonNode rest(String path) throws IOException, InterruptedException {
    return Json.mapper().readTree(Http.get(restPort, path));
  }

  void awaitThat(String what, Callable<Boolean> condition) {
    jobManager.awaitThat(what, condition);
  }

  /** Waits until a job has all of its tasks running, and returns its id. */
  String awaitRunningJob() {
    AtomicReference<String> id = new AtomicReference<>();
    awaitThat(
        "a running job",
        () -> {
          for (JsonNode job : rest("/jobs/overview").path("jobs")) {
            if (job.path("state").asText().equals("RUNNING")
                && job.at("/tasks/running").equals(job.at("/tasks/total"))) {
              id.set(job.path("jid").asText());
            }
          }
          return id.get() != null;
        });
    return id.get();
  }

  /** All that the processes have printed, and their checkpoints and savepoints. */
  String everythingWritten() throws IOException {
    StringBuilder all = new StringBuilder();
    programs.forEach(program -> all.append(program.output()));
    try (Stream<Path> files = Files.find(home, 5, (file, about) -> file.endsWith("_metadata"))) {
      for (Path file : files.toList()) {
        all.append(Files.readString(file, StandardCharsets.ISO_8859_1));
      }
    }
    return all.toString();
  }

  private Program start(String script, List<?> arguments) {
    List<Object> command = new ArrayList<>(List.of(distribution.resolve("bin").resolve(script)));
    command.addAll(arguments);
    Program program = new Program(script, environment, command);
    programs.add(program);
    return program;
  }

  @Override
  public void close() {
    programs.forEach(Program::close);
  }
}
