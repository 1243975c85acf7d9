package dev.lockstep.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.zonky.test.db.postgres.embedded.DefaultPostgresBinaryResolver;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.tukaani.xz.XZInputStream;

/** Finds the directory that holds {@code initdb}, {@code pg_ctl} and {@code postgres}. */
final class Binaries {
  private static final int OLDEST_SUPPORTED = 14;
  private static final Pattern VERSION = Pattern.compile("\\(PostgreSQL\\) (\\d+)");

  /** Where Debian, Red Hat and Homebrew keep one directory for each major version. */
  private static final List<String> VERSION_PARENTS =
      List.of("/usr/lib/postgresql", "/usr", "/opt/homebrew/opt", "/usr/local/opt");

  private Binaries() {}

  /** The ones named by {@code LOCKSTEP_PG_BIN}, else the newest that are installed. */
  static Optional<Path> installed() throws IOException {
    String chosen = System.getenv(LocalPostgres.BIN_VARIABLE);
    if (chosen != null && !chosen.isBlank()) {
      if (!holdsServer(Path.of(chosen))) {
        throw new IOException(
            LocalPostgres.BIN_VARIABLE + " is " + chosen + ", which holds no PostgreSQL server");
      }
      return Optional.of(Path.of(chosen).toAbsolutePath());
    }
    TreeMap<Integer, Path> byVersion = new TreeMap<>();
    for (Path bin : candidates()) {
      if (holdsServer(bin)) {
        byVersion.putIfAbsent(majorVersion(bin), bin.toAbsolutePath());
      }
    }
    return Optional.ofNullable(byVersion.tailMap(OLDEST_SUPPORTED, true).lastEntry())
        .map(Map.Entry::getValue);
  }

  /** Unpacks the server that is on the class path, and returns its {@code bin}. */
  static Path unpackEmbedded(Path into) throws IOException {
    String system = System.getProperty("os.name").startsWith("Mac") ? "Darwin" : "Linux";
    String machine = System.getProperty("os.arch").replace("amd64", "x86_64");
    try (InputStream packed = DefaultPostgresBinaryResolver.INSTANCE.getPgBinary(system, machine);
        var tar = new TarArchiveInputStream(new XZInputStream(packed))) {
      for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
        Path file = entry.resolveIn(into);
        Files.createDirectories(entry.isDirectory() ? file : file.getParent());
        if (entry.isSymbolicLink()) {
          Files.createSymbolicLink(file, Path.of(entry.getLinkName()));
        } else if (!entry.isDirectory()) {
          Files.copy(tar, file);
          Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
        }
      }
    } catch (IllegalStateException e) {
      throw new IOException(
          "PostgreSQL is not installed, and none is bundled for " + system + " on " + machine, e);
    }
    return into.resolve("bin");
  }

  static int majorVersion(Path bin) throws IOException {
    Process process = new ProcessBuilder(bin.resolve("postgres").toString(), "--version").start();
    try (InputStream output = process.getInputStream()) {
      Matcher version = VERSION.matcher(new String(output.readAllBytes(), UTF_8));
      return version.find() ? Integer.parseInt(version.group(1)) : 0;
    }
  }

  private static List<Path> candidates() throws IOException {
    List<Path> found = new ArrayList<>();
    for (String parent : VERSION_PARENTS) {
      if (Files.isDirectory(Path.of(parent))) {
        try (Stream<Path> versions = Files.list(Path.of(parent))) {
          versions.sorted().forEach(version -> found.add(version.resolve("bin")));
        }
      }
    }
    Pattern.compile(File.pathSeparator)
        .splitAsStream(requireNonNullElse(System.getenv("PATH"), ""))
        .forEach(entry -> found.add(Path.of(entry)));
    return found;
  }

  private static boolean holdsServer(Path bin) {
    return Stream.of("initdb", "pg_ctl", "postgres")
        .map(bin::resolve)
        .allMatch(Files::isExecutable);
  }
}
