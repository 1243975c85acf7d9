package dev.lockstep.sink.lake;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.error.LockstepException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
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
    String trinoCatalog) {
  private static final Pattern SECRET_KEY =
      Pattern.compile("(?i).*(password|secret|token|credential|authorization).*");
  private static final Pattern SECRET_IN_URL =
      Pattern.compile("(?i)(password=)[^&;\\s]*|(://[^/:@\\s]*:)\\S*(?=@)");

  /** The namespace of the mirror's own tables. */
  public String ownNamespace() {
    return prefix + "lockstep_" + mirror;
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

  /** A failure of the catalog or the store, with its causes in one line and no secret. */
  public LockstepException failure(String what, Throwable cause) {
    Set<String> reasons = new LinkedHashSet<>();
    for (Throwable next = cause; next != null; next = next.getCause()) {
      reasons.add(requireNonNullElse(next.getMessage(), next.getClass().getSimpleName()));
    }
    return LockstepException.external(
        what + ": " + redact(String.join(": ", reasons)),
        "check that the catalog and the store are up, have room, and accept these credentials",
        null);
  }

  @Override
  public String toString() {
    return "the lake of " + mirror + (path == null ? "" : " in " + path);
  }
}
