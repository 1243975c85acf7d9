package dev.lockstep.core.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** The secret of the mask {@code hash}. It is no record, so that nothing prints or stores it. */
public final class MaskKey {
  public static final MaskKey NONE = new MaskKey("");

  private static final String ALGORITHM = "HmacSHA256";

  /** No value has a NUL in it, so the fingerprint is no value's hash. */
  private static final byte[] FINGERPRINTED = {0};

  private final byte[] secret;

  public MaskKey(String secret) {
    this.secret = secret.getBytes(UTF_8);
  }

  /** Tells one key from another, and is empty for none. */
  public String fingerprint() {
    return secret.length == 0
        ? ""
        : HexFormat.of().formatHex(newMac().doFinal(FINGERPRINTED), 0, 8);
  }

  Mac newMac() {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(new SecretKeySpec(secret, ALGORITHM));
      return mac;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every Java has " + ALGORITHM, e);
    }
  }
}
