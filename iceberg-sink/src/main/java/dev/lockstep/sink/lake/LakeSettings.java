package dev.lockstep.sink.lake;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.lockstep.core.error.Bugs;
import dev.lockstep.core.error.LockstepException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How to reach a mirror's lake.
 *
 * @param mirror the mirror's name
 * @param prefix put before every namespace
 * @param path the folder of an embedded lake, or null to use {@code catalog}
 * @param catalog Iceberg's own catalog properties, which may hold secrets
 * @param trinoCatalog the name under which Trino knows the catalog, which its views must spell out
 */
public record LakeSettings(
    String mirror,
    String prefix,
    @Nullable Path path,
    Map<String, String> catalog,
    String trinoCatalog,
    Housekeeping housekeeping) {
  static final String OWN_PREFIX = "lockstep_";

  private static final Pattern SECRET_KEY =
      Pattern.compile(
          "(?i).*(password|secret|token|credential|authorization|connection-string|[.-]key$).*");
  private static final Pattern SECRET_IN_URL =
      Pattern.compile("(?i)((?:password|accountkey|\\bsig)=)[^&;\\s]*|(://[^/:@\\s]*:)\\S*(?=@)");

  /** Iceberg's ValidationException is no outage: it says that Lockstep has asked for nonsense. */
  private static final Pattern OUTAGE_TYPE =
      Pattern.compile(
          "org\\.apache\\.iceberg\\.(?!exceptions\\.ValidationException)|software\\.amazon\\."
              + "|com\\.azure\\.|com\\.microsoft\\.aad\\.|com\\.google\\.(api|auth|cloud)\\."
              + "|org\\.apache\\.thrift\\.|org\\.apache\\.hadoop\\.hive\\.metastore\\."
              + "|org\\.apache\\.parquet\\.io\\.ParquetDecodingException");

  /** These report a server's refusal or a damaged file with the JDK's own exceptions. */
  private static final Pattern OUTAGE_THROWER =
      Pattern.compile(
          "org\\.apache\\.iceberg\\.(rest|aws|azure|gcp)\\.|software\\.amazon\\.|org\\.apache\\.hc\\."
              + "|com\\.azure\\.|com\\.google\\.(api|auth|cloud)\\."
              + "|org\\.apache\\.parquet\\.hadoop\\.ParquetFileReader");

  public LakeSettings(
      String mirror,
      String prefix,
      @Nullable Path path,
      Map<String, String> catalog,
      String trinoCatalog) {
    this(mirror, prefix, path, catalog, trinoCatalog, Housekeeping.USUAL);
  }

  /** The namespace of the mirror's own tables. */
  public String ownNamespace() {
    return prefix + OWN_PREFIX + mirror;
  }

  /** The settings of another mirror in this catalog, if that is its own namespace. */
  Optional<LakeSettings> ofMirrorIn(String namespace, String other) {
    String end = OWN_PREFIX + other;
    return Optional.of(namespace)
        .filter(name -> name.endsWith(end))
        .map(
            name ->
                new LakeSettings(
                    other,
                    name.substring(0, name.length() - end.length()),
                    path,
                    catalog,
                    trinoCatalog,
                    housekeeping));
  }

  /** A remote commit is mostly waiting, and a local one mostly computing. */
  public int concurrentCommits() {
    return isLocal() ? 4 : 32;
  }

  /** How often to look for another part's commit. Each look at a remote catalog is a request. */
  public Duration pollInterval() {
    return Duration.ofMillis(isLocal() ? 25 : 250);
  }

  private boolean isLocal() {
    return path != null || catalog.getOrDefault("uri", "").startsWith("jdbc:sqlite:");
  }

  /** A library's message without the secrets that it may have quoted. */
  public String redact(String message) {
    String safe = SECRET_IN_URL.matcher(message).replaceAll("$1$2***");
    for (Map.Entry<String, String> property : catalog.entrySet()) {
      if (SECRET_KEY.matcher(property.getKey()).matches() && !property.getValue().isEmpty()) {
        safe = safe.replace(property.getValue(), "***");
      }
    }
    return safe;
  }

  /**
   * Explains a failure of some work on the lake, with its causes in one line and no secret. What
   * does not come from the catalog or the store is reported as a bug.
   */
  public LockstepException failure(String what, Throwable cause) {
    List<Throwable> causes = LockstepException.causes(cause);
    LockstepException known = LockstepException.in(cause).orElse(null);
    if (known != null) {
      return new LockstepException(
          known.kind(), what + ": " + known.getMessage(), known.hint(), known.getCause());
    } else if (causes.stream().anyMatch(OutOfMemoryError.class::isInstance)) {
      return LockstepException.outOfMemory(what);
    } else if (causes.stream().noneMatch(LakeSettings::isOutage)) {
      return Bugs.report(what, cause, this::redact);
    }
    String reasons = reasons(cause);
    boolean onThisMachine =
        path != null
            || causes.stream().anyMatch(FileSystemException.class::isInstance)
            || reasons.contains("No space left on device");
    return LockstepException.external(
        what + ": " + reasons,
        onThisMachine
            ? "check that the lake and the temporary folder can be written, and have room"
            : "check that the catalog and the store are up, have room, and accept these credentials",
        null);
  }

  /** The messages of a failure and its causes, without secrets. */
  public String reasons(Throwable failure) {
    return redact(
        LockstepException.causes(failure).stream()
            .map(next -> requireNonNullElse(next.getMessage(), next.getClass().getSimpleName()))
            .distinct()
            .collect(joining(": ")));
  }

  /** Whether this exception, whatever its causes, says that a catalog or a store has failed. */
  public static boolean isOutage(Throwable thrown) {
    StackTraceElement[] trace = thrown.getStackTrace();
    return thrown instanceof IOException
        || thrown instanceof UncheckedIOException
        || thrown instanceof SQLException
        || thrown instanceof TimeoutException
        || thrown instanceof InterruptedException
        || thrown instanceof CancellationException
        || OUTAGE_TYPE.matcher(thrown.getClass().getName()).lookingAt()
        || (trace.length > 0 && OUTAGE_THROWER.matcher(trace[0].getClassName()).lookingAt());
  }

  @Override
  public String toString() {
    return "the lake of " + mirror + (path == null ? "" : " in " + path);
  }
}
