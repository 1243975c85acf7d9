package dev.lockstep.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.azure.storage.blob.BlobContainerClient;
import com.azure.storage.blob.BlobContainerClientBuilder;
import com.azure.storage.blob.models.BlobItem;
import com.azure.storage.common.StorageSharedKeyCredential;
import java.io.IOException;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Microsoft's emulator of Azure's storage on loopback, with one container. */
final class Azurite implements AutoCloseable {
  static final String KEY =
      Base64.getEncoder().encodeToString(UUID.randomUUID().toString().getBytes(UTF_8));

  private static final String ACCOUNT = "lockstep";
  private static final String ROOT = "abfss://lake@localhost/";

  private final Program server;
  private final BlobContainerClient container;
  private final DataLakeFront front;

  Azurite() throws IOException {
    int port = Parts.freePort();
    server =
        new Program(
            "azurite",
            Map.of("AZURITE_ACCOUNTS", ACCOUNT + ":" + KEY),
            List.of(
                Parts.installed("node/bin/node"),
                Parts.installed("azurite/node_modules/.bin/azurite-blob"),
                "--blobHost",
                Parts.LOOPBACK,
                "--blobPort",
                port,
                "--inMemoryPersistence",
                "--disableTelemetry",
                "--skipApiVersionCheck"));
    server.awaitThat("Azurite to listen", () -> server.output().contains("successfully listens"));
    container =
        new BlobContainerClientBuilder()
            .endpoint(endpoint(port))
            .credential(new StorageSharedKeyCredential(ACCOUNT, KEY))
            .containerName("lake")
            .buildClient();
    container.create();
    front = new DataLakeFront(port, container);
  }

  /** The properties of a JDBC catalog with its warehouse here. */
  Map<String, String> catalog() {
    return new HashMap<>(
        Map.of(
            "type",
            "jdbc",
            "uri",
            "jdbc:sqlite:" + Parts.newFolder("azure").resolve("catalog.db"),
            "jdbc.busy_timeout",
            "60000",
            "warehouse",
            ROOT + "warehouse",
            "adls.connection-string.localhost",
            endpoint(front.port()),
            "adls.auth.shared-key.account.name",
            ACCOUNT,
            "adls.auth.shared-key.account.key",
            KEY));
  }

  /** The location of every file. */
  List<String> files() {
    return container.listBlobs().stream().map(BlobItem::getName).map(ROOT::concat).toList();
  }

  private static String endpoint(int port) {
    return "http://" + Parts.LOOPBACK + ":" + port + "/" + ACCOUNT;
  }

  @Override
  public void close() {
    front.close();
    server.close();
  }
}
