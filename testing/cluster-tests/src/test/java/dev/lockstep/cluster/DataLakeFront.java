package dev.lockstep.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.azure.storage.blob.BlobContainerClient;
import com.azure.storage.blob.models.BlobItem;
import com.azure.storage.blob.models.BlobItemProperties;
import com.azure.storage.blob.models.ListBlobsOptions;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.lockstep.core.json.Json;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Azurite has the Blob API only, and Iceberg lists and deletes through the Data Lake API. This puts
 * those two calls in Azurite's terms, and passes every other request on as it is.
 */
final class DataLakeFront implements AutoCloseable {
  private static final Set<String> HOP_HEADERS =
      Set.of("connection", "content-length", "host", "keep-alive", "transfer-encoding");
  private static final Instant WINDOWS_EPOCH = Instant.parse("1601-01-01T00:00:00Z");

  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final HttpServer server = HttpServer.create(new InetSocketAddress(Parts.LOOPBACK, 0), 0);
  private final int azuritePort;
  private final BlobContainerClient container;

  DataLakeFront(int azuritePort, BlobContainerClient container) throws IOException {
    this.azuritePort = azuritePort;
    this.container = container;
    server.createContext("/", this::handle);
    server.start();
  }

  int port() {
    return server.getAddress().getPort();
  }

  private void handle(HttpExchange exchange) throws IOException {
    String query = Objects.toString(exchange.getRequestURI().getQuery(), "");
    try (exchange) {
      if (query.contains("resource=filesystem")) {
        List<?> paths =
            under(query.replaceFirst(".*directory=([^&]*).*", "$1")).stream()
                .map(DataLakeFront::describe)
                .toList();
        exchange.getResponseHeaders().set("Content-Type", "application/json");
        answer(exchange, 200, Json.write(Map.of("paths", paths)).getBytes(UTF_8));
      } else if (query.contains("recursive=true")) {
        under(exchange.getRequestURI().getPath().split("/", 4)[3])
            .forEach(blob -> container.getBlobClient(blob.getName()).delete());
        answer(exchange, 200, new byte[0]);
      } else {
        forward(exchange);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private List<BlobItem> under(String folder) {
    ListBlobsOptions options = new ListBlobsOptions().setPrefix(folder.replaceFirst("/?$", "/"));
    return container.listBlobs(options, null).stream().toList();
  }

  private static Map<String, String> describe(BlobItem blob) {
    BlobItemProperties about = blob.getProperties();
    long ticks = Duration.between(WINDOWS_EPOCH, about.getCreationTime()).toMillis() * 10_000;
    return Map.of(
        "name", blob.getName(),
        "contentLength", about.getContentLength().toString(),
        "creationTime", Long.toString(ticks),
        "lastModified", DateTimeFormatter.RFC_1123_DATE_TIME.format(about.getLastModified()));
  }

  private void forward(HttpExchange exchange) throws IOException, InterruptedException {
    String method = exchange.getRequestMethod();
    HttpRequest.Builder request =
        HttpRequest.newBuilder(
                URI.create(
                    "http://" + Parts.LOOPBACK + ":" + azuritePort + exchange.getRequestURI()))
            .method(
                method,
                HttpRequest.BodyPublishers.ofByteArray(exchange.getRequestBody().readAllBytes()));
    exchange
        .getRequestHeaders()
        .forEach(
            (name, values) -> {
              if (!HOP_HEADERS.contains(name.toLowerCase(Locale.ROOT))) {
                request.header(name, values.get(0));
              }
            });
    HttpResponse<byte[]> response =
        client.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
    response.headers().map().forEach(exchange.getResponseHeaders()::put);
    exchange.getResponseHeaders().remove("Transfer-Encoding");
    // The two APIs delete a file with the same request, and differ in the status of success.
    boolean deleted = method.equals("DELETE") && response.statusCode() == 202;
    answer(exchange, deleted ? 200 : response.statusCode(), response.body());
  }

  private static void answer(HttpExchange exchange, int status, byte[] body) throws IOException {
    exchange.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
    if (body.length > 0) {
      exchange.getResponseBody().write(body);
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
