package dev.lockstep.core.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.core.error.LockstepException;
import java.util.HexFormat;
import javax.crypto.Mac;
import org.jspecify.annotations.Nullable;

/** Gives the mask of a value, so that no later step sees the value itself. */
final class MaskParser extends ValueParser {
  private static final String HIDDEN = "***";

  private final int shown;
  private final @Nullable Mac mac;

  MaskParser(Mask mask, MaskKey key) {
    super(ValueType.Kind.STRING);
    boolean hashes = mask.method() == Mask.Method.HASH;
    if (hashes && !mask.key().equals(key.fingerprint())) {
      throw LockstepException.refused(
          "mask-key is not the one that the lake's hashes were made with",
          "give every process of the job the same mask-key");
    }
    this.shown = mask.length();
    this.mac = hashes ? key.newMac() : null;
  }

  @Override
  Object read(byte[] text, int start, int end) {
    if (mac != null) {
      mac.update(text, start, end - start);
      return HexFormat.of().formatHex(mac.doFinal());
    }
    String value = shown == 0 ? "" : new String(text, start, end - start, UTF_8);
    // The end of a value that has no more than that would be all of it.
    return value.codePointCount(0, value.length()) <= shown
        ? HIDDEN
        : HIDDEN + value.substring(value.offsetByCodePoints(value.length(), -shown));
  }
}
