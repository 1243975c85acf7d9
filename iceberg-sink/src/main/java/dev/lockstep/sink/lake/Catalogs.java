package dev.lockstep.sink.lake;

import dev.lockstep.core.error.LockstepException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.catalog.ViewCatalog;
import org.apache.iceberg.io.ResolvingFileIO;
import org.apache.iceberg.jdbc.UncheckedSQLException;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.rest.RESTCatalogProperties;

/** Opens the Iceberg catalog that the settings name. */
final class Catalogs {
  private static final String NAME = "lockstep";

  private Catalogs() {}

  static Path database(Path lake) {
    return lake.resolve("catalog.db");
  }

  static Catalog open(LakeSettings settings) {
    Path path = settings.path();
    Map<String, String> properties =
        new HashMap<>(path == null ? settings.catalog() : embedded(path));
    properties.putIfAbsent(CatalogProperties.METRICS_REPORTER_IMPL, NoReports.class.getName());
    if ("jdbc".equals(properties.get("type"))) {
      // Views need this version of the catalog's own tables.
      properties.putIfAbsent("jdbc.schema-version", "V1");
      // DriverManager looks for drivers once, and misses those in a Flink job's own class loader.
      ServiceLoader.load(java.sql.Driver.class, Catalogs.class.getClassLoader())
          .forEach(driver -> {});
      if (properties.getOrDefault(CatalogProperties.URI, "").startsWith("jdbc:postgresql:")) {
        // By default a connection that dies silently is waited on for ever.
        properties.putIfAbsent("jdbc.socketTimeout", "120");
      }
    }
    // A table from the client's cache comes with the credentials that it had, which may have ended.
    properties.putIfAbsent(RESTCatalogProperties.TABLE_CACHE_MAX_ENTRIES, "0");
    fileIo(properties).ifPresent(io -> properties.putIfAbsent(CatalogProperties.FILE_IO_IMPL, io));
    OptionalJar.requireFor(properties);
    try {
      return build(properties);
    } catch (IllegalArgumentException | UnsupportedOperationException e) {
      throw LockstepException.usage(
          "cannot open " + settings + ": " + settings.redact(String.valueOf(e.getMessage())),
          "correct lake.catalog, which takes Iceberg's own catalog properties");
    } catch (RuntimeException e) {
      throw settings.failure("cannot open " + settings, e);
    }
  }

  /** The class that reaches the warehouse. Most catalogs would use Hadoop's file systems. */
  private static Optional<String> fileIo(Map<String, String> properties) {
    String warehouse = properties.getOrDefault(CatalogProperties.WAREHOUSE_LOCATION, "");
    if (warehouse.startsWith("file:") || warehouse.startsWith("/")) {
      return Optional.of(LocalFileIO.class.getName());
    } else if (warehouse.matches("s3[an]?:.*")) {
      return Optional.of("org.apache.iceberg.aws.s3.S3FileIO");
    } else if (warehouse.startsWith("gs:")) {
      return Optional.of(OptionalJar.GCS.entryClass());
    } else if (warehouse.matches("(abfs|wasb)s?:.*")) {
      return Optional.of(OptionalJar.AZURE.entryClass());
    } else if ("hive".equalsIgnoreCase(properties.get("type"))) {
      // The metastore's databases may lie in any store.
      return Optional.of(ResolvingFileIO.class.getName());
    }
    return Optional.empty();
  }

  /**
   * A JDBC catalog creates its own tables when it is first opened, and the loser of that race
   * fails.
   */
  private static synchronized Catalog build(Map<String, String> properties) {
    Supplier<Catalog> open =
        () ->
            CatalogUtil.buildIcebergCatalog(
                properties.getOrDefault("name", NAME), properties, new Configuration());
    try {
      return open.get();
    } catch (UncheckedSQLException raced) {
      return open.get();
    }
  }

  /**
   * Whether views can be created. A REST client tells what its server lacks only in an error, and a
   * server such as Unity Catalog loads views but creates none. The client checks for the endpoint
   * before it finds that this view has no query, so nothing is sent.
   */
  static boolean hasViews(ViewCatalog catalog, Namespace namespace) {
    if (catalog instanceof RESTCatalog) {
      try {
        catalog.buildView(TableIdentifier.of(namespace, "probe")).create();
      } catch (UnsupportedOperationException noEndpoint) {
        return false;
      } catch (IllegalStateException noQuery) {
        return true;
      }
    }
    return true;
  }

  private static Map<String, String> embedded(Path path) {
    try {
      Files.createDirectories(path);
    } catch (IOException e) {
      throw LockstepException.refused(
          "cannot create the lake's folder " + path + ": " + e,
          "set lake.path to a folder that you can write");
    }
    return Map.of(
        "type",
        "jdbc",
        CatalogProperties.URI,
        "jdbc:sqlite:" + database(path).toUri(),
        CatalogProperties.WAREHOUSE_LOCATION,
        LocalFileIO.location(path),
        "jdbc.busy_timeout",
        "60000",
        // By default each commit creates and deletes a journal, while all the others wait.
        "jdbc.journal_mode",
        "TRUNCATE");
  }
}
