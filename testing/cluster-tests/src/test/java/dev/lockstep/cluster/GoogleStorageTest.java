package dev.lockstep.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.sun.net.httpserver.HttpServer;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.iceberg.Schema;
import org.junit.jupiter.api.Test;

/** No server of Google Cloud Storage runs here. This shows that its client loads and is chosen. */
class GoogleStorageTest {
  private static final String TOKEN = "ya29.not-a-real-token";

  @Test
  void refusedUploadIsAnOutageAndShowsNoToken() throws IOException {
    List<String> calls = new CopyOnWriteArrayList<>();
    HttpServer store = HttpServer.create(new InetSocketAddress(Parts.LOOPBACK, 0), 0);
    store.createContext(
        "/",
        exchange -> {
          calls.add(exchange.getRequestMethod() + " " + exchange.getRequestURI().getPath());
          byte[] answer =
              "{\"error\": {\"code\": 403, \"message\": \"%s may not write\"}}"
                  .formatted(exchange.getRequestHeaders().getFirst("Authorization"))
                  .getBytes(UTF_8);
          exchange.getResponseHeaders().set("Content-Type", "application/json");
          exchange.sendResponseHeaders(403, answer.length);
          exchange.getResponseBody().write(answer);
          exchange.close();
        });
    store.start();
    Map<String, String> catalog =
        Map.of(
            "type",
            "jdbc",
            "uri",
            "jdbc:sqlite:" + Parts.newFolder("gcs").resolve("catalog.db"),
            "warehouse",
            "gs://lake/warehouse",
            "gcs.project-id",
            "shop",
            "gcs.oauth2.token",
            TOKEN,
            "gcs.service.host",
            "http://" + Parts.LOOPBACK + ":" + store.getAddress().getPort());
    LakeSettings settings = new LakeSettings("shop", "", null, catalog, "lockstep");
    try (Lake lake = Lake.open(settings)) {
      Throwable thrown =
          catchThrowable(() -> lake.findOrCreate(lake.parkedId(1), new Schema(), lake.ownership()));

      assertThat(calls).contains("POST /upload/storage/v1/b/lake/o");
      assertThat(thrown).matches(LakeSettings::isOutage);
      assertThat(settings.failure("cannot create", thrown))
          .hasMessageContaining("Bearer *** may not write")
          .hasMessageNotContaining(TOKEN);
    } finally {
      store.stop(0);
    }
  }
}
