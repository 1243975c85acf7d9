package dev.lockstep.sink.lake;

import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How to reach a mirror's lake.
 *
 * @param mirror the mirror's name
 * @param prefix put before every namespace
 * @param path the folder of an embedded lake, or null to use {@code catalog}
 * @param catalog Iceberg's own catalog properties, which may hold secrets
 * @param trinoCatalog the name under which Trino knows the catalog, which its views must spell out
 */
public record LakeSettings(
    String mirror,
    String prefix,
    @Nullable Path path,
    Map<String, String> catalog,
    String trinoCatalog) {

  @Override
  public String toString() {
    return "the lake of " + mirror + (path == null ? "" : " in " + path);
  }
}
