package dev.lockstep.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.mirror.config.ConfigFile;
import dev.lockstep.sink.lake.LakeSettings;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.NoSuchBucketException;

/** SeaweedFS with the Compose file's version, flags and keys, and like there with no bucket. */
class ComposeStoreTest extends CatalogContract {
  private final Map<String, String> catalog =
      new HashMap<>(
          ConfigFile.load(Parts.PROJECT.resolve("deploy/compose/lockstep.yaml"))
              .resolve()
              .lake()
              .catalog());
  private final Program server;
  private final S3Client client;

  ComposeStoreTest() throws IOException {
    JsonNode compose =
        Manifests.YAML.readTree(Parts.PROJECT.resolve("deploy/compose/compose.yaml").toFile());
    JsonNode service = compose.at("/services/s3");
    // This parser does not follow the alias by which the service names them.
    Map<String, String> keys = new HashMap<>();
    compose
        .path("x-" + service.path("environment").asText())
        .properties()
        .forEach(entry -> keys.put(entry.getKey(), entry.getValue().asText()));
    int port = Parts.freePort();
    server = new Program("seaweedfs", keys, command(service, port));
    server.awaitThat("SeaweedFS to answer", () -> Http.get(port, "/healthz").isEmpty());

    catalog.put("type", "jdbc");
    catalog.put("uri", "jdbc:sqlite:" + Parts.newFolder("compose").resolve("catalog.db"));
    catalog.put("jdbc.busy_timeout", "60000");
    catalog.put("s3.endpoint", "http://" + Parts.LOOPBACK + ":" + port);
    catalog.put("client.region", keys.get("AWS_REGION"));
    catalog.put("s3.access-key-id", keys.get("AWS_ACCESS_KEY_ID"));
    catalog.put("s3.secret-access-key", keys.get("AWS_SECRET_ACCESS_KEY"));
    client =
        S3Client.builder()
            .endpointOverride(URI.create(catalog.get("s3.endpoint")))
            .region(Region.of(keys.get("AWS_REGION")))
            .forcePathStyle(true)
            .credentialsProvider(
                () ->
                    AwsBasicCredentials.create(
                        keys.get("AWS_ACCESS_KEY_ID"), keys.get("AWS_SECRET_ACCESS_KEY")))
            .build();
  }

  /** The service's command, then flags that move its folder and ports. The last of a flag wins. */
  private static List<Object> command(JsonNode service, int s3Port) {
    String version = service.path("image").asText().split(":")[1];
    Path folder = Parts.newFolder("seaweedfs-data");
    List<Object> command = new ArrayList<>();
    command.add(Parts.installed("seaweedfs-" + version + "/bin/weed"));
    service.path("command").forEach(word -> command.add(word.asText()));
    command.addAll(List.of("-dir=" + folder, "-ip=" + Parts.LOOPBACK, "-s3.port=" + s3Port));
    for (String part : List.of("master", "volume", "filer")) {
      command.add("-" + part + ".port=" + Parts.freePort());
    }
    for (String part : List.of("master", "volume", "filer", "s3")) {
      command.add("-" + part + ".port.grpc=" + Parts.freePort());
    }
    return command;
  }

  @AfterAll
  void stopServer() {
    client.close();
    server.close();
  }

  @Override
  LakeSettings settings(String mirror, String prefix) {
    return new LakeSettings(mirror, prefix, null, catalog, "lockstep");
  }

  @Override
  List<String> files() {
    String bucket = URI.create(catalog.get("warehouse")).getHost();
    try {
      return client.listObjectsV2Paginator(request -> request.bucket(bucket)).contents().stream()
          .map(object -> "s3://" + bucket + "/" + object.key())
          .toList();
    } catch (NoSuchBucketException e) {
      return List.of();
    }
  }
}
