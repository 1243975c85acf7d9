package dev.lockstep.cluster;

import dev.lockstep.sink.lake.LakeSettings;
import dev.lockstep.sink.trial.Lack;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;

class UnityCatalogTest extends CatalogContract {
  private final Path storage = Parts.newFolder("unity-storage");
  private final UnityServer server;

  UnityCatalogTest() throws IOException, InterruptedException {
    server = new UnityServer(storage);
  }

  @AfterAll
  void stopServer() {
    server.close();
  }

  @Override
  LakeSettings settings(String mirror, String prefix) {
    return new LakeSettings(mirror, prefix, null, server.catalog(), "lockstep");
  }

  @Override
  List<String> files() throws IOException {
    try (Stream<Path> files = Files.walk(storage)) {
      return files.filter(Files::isRegularFile).map(file -> "file:" + file).toList();
    }
  }

  @Override
  Set<Lack> lacks() {
    return Set.of(Lack.VIEWS, Lack.MOVES, Lack.UNICODE);
  }

  @Override
  boolean registersTables() {
    return false;
  }
}
