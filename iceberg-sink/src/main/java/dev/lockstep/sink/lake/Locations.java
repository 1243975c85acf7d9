package dev.lockstep.sink.lake;

import dev.lockstep.core.error.LockstepException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/** Iceberg stores whole paths, so a local lake does not follow its folder to a new place. */
final class Locations {

  private final LakeSettings settings;
  private final @Nullable Path localFolder;

  Locations(LakeSettings settings, Catalog catalog) {
    this.settings = settings;
    String warehouse = settings.catalog().getOrDefault(CatalogProperties.WAREHOUSE_LOCATION, "");
    // Other catalogs may place a table outside their warehouse.
    this.localFolder =
        catalog instanceof JdbcCatalog && isLocal(warehouse)
            ? LocalFileIO.path(warehouse)
            : settings.path();
  }

  /**
   * The folder above {@code batches}, if the catalog has named it for the mirror's namespace. Glue
   * and Hive end that with ".db".
   */
  Optional<String> ownFolder(Table batches) {
    String location = LocationUtil.stripTrailingSlash(batches.location());
    String name = "/" + settings.ownNamespace();
    return Optional.of(location.substring(0, Math.max(0, location.lastIndexOf('/'))))
        .filter(folder -> folder.endsWith(name) || folder.endsWith(name + ".db"));
  }

  /**
   * Refuses a location of the mirror's that lies in another local folder than the settings name.
   */
  void refuseIfElsewhere(String location) {
    int end = location.lastIndexOf("/" + settings.ownNamespace() + "/");
    if (localFolder == null || !isLocal(location) || end < 0) {
      return;
    }
    Path original = LocalFileIO.path(location.substring(0, end + 1));
    if (isSameFolder(original, localFolder)) {
      return;
    }
    String setting = settings.path() == null ? "the warehouse of lake.catalog" : "lake.path";
    if (Files.isDirectory(original.resolve(settings.ownNamespace()))) {
      throw LockstepException.refused(
          "the lake in %s is a copy of %s, and its tables still name the files there"
              .formatted(localFolder, original),
          "set %s to %s, or put a symbolic link to the copy in the original's place"
              .formatted(setting, original));
    }
    throw LockstepException.refused(
        "the lake in %s was moved from %s, and its tables still name the files there"
            .formatted(localFolder, original),
        "move it back, or make %s a symbolic link to it".formatted(original));
  }

  private static boolean isLocal(String location) {
    return location.startsWith("file:") || location.startsWith("/");
  }

  private static boolean isSameFolder(Path one, Path other) {
    try {
      return one.equals(other)
          || (Files.exists(one) && Files.exists(other) && Files.isSameFile(one, other));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
