package dev.lockstep.cluster;

import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.rest.Endpoint;
import org.apache.iceberg.rest.HTTPRequest;
import org.apache.iceberg.rest.requests.CreateNamespaceRequest;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.requests.CreateViewRequest;
import org.apache.iceberg.rest.requests.RenameTableRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequest;

/** The rules of catalogs that cannot run here, as their source and documentation give them. */
enum StrictManner implements Manner {
  /** With its defaults. */
  POLARIS {
    @Override
    public Optional<Refusal> refuse(HTTPRequest request, String warehouse) {
      String namespace = request.path().replaceFirst("v1/namespaces/([^/]*)/.*", "$1");
      if (location(request)
          .filter(given -> !given.startsWith(warehouse + "/" + namespace + "/"))
          .isPresent()) {
        return refusal(403, "Invalid locations");
      }
      boolean dropsView =
          request.method() == HTTPRequest.HTTPMethod.DELETE && request.path().contains("/views/");
      return dropsView || purges(request)
          ? refusal(403, "Unable to purge entity")
          : Optional.empty();
    }
  },

  /** With a storage profile that signs requests. */
  LAKEKEEPER {
    @Override
    public Optional<String> place(String warehouse) {
      return Optional.of(warehouse + "/" + UUID.randomUUID());
    }

    @Override
    public Optional<Refusal> refuse(HTTPRequest request, String warehouse) {
      return location(request)
          .filter(
              given ->
                  S3Server.shared().objects(warehouse).stream()
                      .anyMatch(file -> file.startsWith(given + "/")))
          .flatMap(given -> refusal(400, "Location is not empty"));
    }

    @Override
    public boolean signs() {
      return true;
    }

    @Override
    public boolean purgesWholeLocation() {
      return true;
    }
  },

  /**
   * It also refuses tags, which the service takes, only to stop expiring that table's snapshots.
   */
  S3_TABLES {
    @Override
    public boolean offers(Endpoint endpoint) {
      return !endpoint.path().matches(".*/(views|register|transactions).*");
    }

    @Override
    public Optional<String> place(String warehouse) {
      return Optional.of(S3Server.shared().newBucket());
    }

    @Override
    public Optional<Refusal> refuse(HTTPRequest request, String warehouse) {
      boolean dropsTable =
          request.method() == HTTPRequest.HTTPMethod.DELETE && request.path().contains("/tables/");
      if (location(request).isPresent()) {
        return refusal(400, "A table's location cannot be chosen");
      } else if (dropsTable && !purges(request)) {
        return refusal(400, "A table is dropped only with its files");
      } else if (newName(request).filter(name -> !name.matches("[a-z0-9][a-z0-9_]*")).isPresent()) {
        return refusal(400, "The name is not valid");
      }
      return request.body() instanceof UpdateTableRequest update
              && update.updates().stream()
                  .anyMatch(
                      change ->
                          change instanceof MetadataUpdate.SetSnapshotRef ref
                              && ref.type().equals("tag"))
          ? refusal(400, "A tag stops the expiry of snapshots")
          : Optional.empty();
    }

    @Override
    public List<String> vends() {
      return List.of("s3:GetObject", "s3:PutObject", "s3:AbortMultipartUpload");
    }
  };

  @Override
  public List<String> vends() {
    return List.of(
        S3Server.LIST,
        "s3:GetObject",
        "s3:PutObject",
        "s3:DeleteObject",
        "s3:AbortMultipartUpload");
  }

  private static Optional<Refusal> refusal(int status, String message) {
    return Optional.of(new Refusal(status, message));
  }

  private static boolean purges(HTTPRequest request) {
    return "true".equals(request.queryParameters().get("purgeRequested"));
  }

  private static Optional<String> location(HTTPRequest request) {
    if (request.body() instanceof CreateTableRequest table) {
      return Optional.ofNullable(table.location());
    }
    return request.body() instanceof CreateViewRequest view
        ? Optional.ofNullable(view.location())
        : Optional.empty();
  }

  private static Optional<String> newName(HTTPRequest request) {
    if (request.body() instanceof CreateTableRequest table) {
      return Optional.of(table.name());
    } else if (request.body() instanceof RenameTableRequest rename) {
      return Optional.of(rename.destination().name());
    }
    return request.body() instanceof CreateNamespaceRequest namespace
        ? Optional.of(namespace.namespace().toString())
        : Optional.empty();
  }
}
