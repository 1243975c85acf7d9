package dev.lockstep.core.value;

/**
 * What a column shows in place of its values.
 *
 * @param length how many characters {@code LAST} shows, else 0
 * @param key the {@link MaskKey#fingerprint} of a {@code HASH}, else empty
 */
public record Mask(Method method, int length, String key) {
  /** Only {@code HASH} keeps different values apart. */
  public enum Method {
    HASH,
    REDACT,
    LAST
  }
}
