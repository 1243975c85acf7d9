package dev.lockstep.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.core.json.Json;
import dev.lockstep.sink.lake.LocalFileIO;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Unity Catalog's open server on loopback, with one catalog whose storage is a local folder. */
final class UnityServer implements AutoCloseable {
  private static final String API = "/api/2.1/unity-catalog";

  private final int port = Parts.freePort();
  private final String uri = "http://" + Parts.LOOPBACK + ":" + port + API;
  private final Program server;

  UnityServer(Path storage) throws IOException, InterruptedException {
    Path settings = Parts.newFolder("unity-settings");
    Files.write(
        settings.resolve("server.properties"),
        List.of(
            "server.env=test",
            "server.iceberg-table.enabled=true",
            "server.external-local-roots=" + storage));
    server =
        new Program(
            "unity",
            Map.of("AWS_EC2_METADATA_DISABLED", "true"),
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java"),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                Parts.installed("unity-libraries") + "/*",
                "servers/unity/Start.java",
                Parts.LOOPBACK,
                port,
                settings));
    server.awaitThat("Unity to answer", () -> Http.get(port, API + "/catalogs").startsWith("{"));
    String catalog = Json.write(Map.of("name", "lake", "storage_root", "file://" + storage));
    HttpResponse<String> created =
        HttpClient.newHttpClient()
            .send(
                HttpRequest.newBuilder(URI.create(uri + "/catalogs"))
                    .header("Content-Type", "application/json")
                    .POST(HttpRequest.BodyPublishers.ofString(catalog))
                    .build(),
                HttpResponse.BodyHandlers.ofString());
    assertThat(created.statusCode()).as(created.body()).isEqualTo(200);
  }

  /** The properties of {@code lake.catalog}. */
  Map<String, String> catalog() {
    return Map.of(
        "type",
        "rest",
        "uri",
        uri + "/iceberg",
        "warehouse",
        "lake",
        "io-impl",
        LocalFileIO.class.getName());
  }

  @Override
  public void close() {
    server.close();
  }
}
