package dev.lockstep.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Base64;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * A password as PostgreSQL stores it, hashed once and not 4,096 times. A random password needs no
 * stretching, and every connection would pay for it.
 */
final class ScramSecret {
  private static final byte[] SALT = "lockstep-sandbox".getBytes(UTF_8);

  private ScramSecret() {}

  static String of(String password) {
    try {
      byte[] salted =
          sign(
              password.getBytes(UTF_8),
              ByteBuffer.allocate(SALT.length + Integer.BYTES).put(SALT).putInt(1).array());
      byte[] storedKey =
          MessageDigest.getInstance("SHA-256").digest(sign(salted, "Client Key".getBytes(UTF_8)));
      Base64.Encoder text = Base64.getEncoder();
      return "SCRAM-SHA-256$1:%s$%s:%s"
          .formatted(
              text.encodeToString(SALT),
              text.encodeToString(storedKey),
              text.encodeToString(sign(salted, "Server Key".getBytes(UTF_8))));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every Java has SHA-256", e);
    }
  }

  private static byte[] sign(byte[] key, byte[] message) throws GeneralSecurityException {
    Mac mac = Mac.getInstance("HmacSHA256");
    mac.init(new SecretKeySpec(key, "HmacSHA256"));
    return mac.doFinal(message);
  }
}
