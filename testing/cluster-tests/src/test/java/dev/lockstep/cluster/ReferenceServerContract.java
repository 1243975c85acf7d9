package dev.lockstep.cluster;

import java.util.Map;
import org.junit.jupiter.api.AfterAll;

/** The contract on Iceberg's reference server, which runs for as long as one class's tests do. */
abstract class ReferenceServerContract extends S3CatalogContract {
  final RestCatalogServer server;

  ReferenceServerContract(RestCatalogServer server) {
    this.server = server;
  }

  @AfterAll
  void stopServer() throws Exception {
    server.close();
  }

  @Override
  Map<String, String> catalog() {
    return server.properties();
  }
}
