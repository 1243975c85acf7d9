package dev.lockstep.flinkcdc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** The SQL that the tests share. */
final class Scripts {
  private Scripts() {}

  static String[] transactions(String name) {
    try (InputStream in = Scripts.class.getResourceAsStream("/" + name + ".sql")) {
      return new String(in.readAllBytes(), UTF_8).split("\n\n");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
