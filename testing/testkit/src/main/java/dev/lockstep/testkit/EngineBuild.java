package dev.lockstep.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Fetches an engine's libraries and compiles the program that serves it, under {@code target}.
 *
 * <p>This is no module of the build, as Trino's classes cannot be read by a Java 17 compiler.
 */
public final class EngineBuild {
  private static final String RESOLVE =
      "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath";

  private EngineBuild() {}

  /** Returns a folder with the classes, and a file {@code arguments} that names the class path. */
  static Path of(String engine, Path javaHome) throws IOException, InterruptedException {
    Map<String, String> files = new TreeMap<>();
    files.put("pom.xml", resource(engine + "/pom.xml"));
    files.put("Engine.java", resource(engine + "/Engine.java"));
    files.put("EngineMain.java", resource("EngineMain.java"));
    Path folder =
        Path.of("target", engine + "-" + Integer.toHexString(files.hashCode())).toAbsolutePath();
    if (Files.notExists(folder.resolve("EngineMain.class"))) {
      Files.createDirectories(folder);
      for (Map.Entry<String, String> file : files.entrySet()) {
        Files.writeString(folder.resolve(file.getKey()), file.getValue());
      }
      run(folder, "mvn", "-B", "-q", RESOLVE, "-Dmdep.outputFile=libraries");
      String classPath = "." + File.pathSeparator + Files.readString(folder.resolve("libraries"));
      Files.writeString(
          folder.resolve("arguments"), "-cp \"" + classPath.replace("\\", "\\\\") + "\"");
      String javac = javaHome.resolve("bin/javac").toString();
      run(folder, javac, "-proc:none", "@arguments", "Engine.java", "EngineMain.java");
    }
    return folder;
  }

  /** {@code LOCKSTEP_JAVA_25}, else a JDK 25 where Linux packages put it. */
  public static Path java25() throws IOException {
    String given = System.getenv("LOCKSTEP_JAVA_25");
    if (given != null) {
      return Path.of(given);
    }
    Path usual = Path.of("/usr/lib/jvm");
    try (Stream<Path> homes = Files.isDirectory(usual) ? Files.list(usual) : Stream.empty()) {
      return homes
          .filter(home -> home.getFileName().toString().contains("-25"))
          .findFirst()
          .orElseThrow(
              () ->
                  new IllegalStateException(
                      "Trino and Nessie need a JDK 25: set LOCKSTEP_JAVA_25 to one"));
    }
  }

  private static String resource(String name) throws IOException {
    try (InputStream stream = requireNonNull(EngineBuild.class.getResourceAsStream(name), name)) {
      return new String(stream.readAllBytes(), UTF_8);
    }
  }

  private static void run(Path folder, String... command) throws IOException, InterruptedException {
    Process process =
        new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.waitFor() != 0) {
      throw new IllegalStateException(command[0] + " failed in " + folder + ":\n" + output);
    }
  }
}
