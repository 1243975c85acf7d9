package dev.lockstep.sink.lake;

import dev.lockstep.core.error.LockstepException;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.CatalogProperties;

/** A client that is too large for the archive and the job's jar, and so has a jar of its own. */
enum OptionalJar {
  GCS("Google Cloud Storage", "org.apache.iceberg.gcp.", "org.apache.iceberg.gcp.gcs.GCSFileIO"),
  AZURE("Azure's storage", "org.apache.iceberg.azure.", "dev.lockstep.azure.AzureFileIO"),
  HIVE("a Hive Metastore", "org.apache.iceberg.hive.", "org.apache.iceberg.hive.HiveCatalog");

  private final String purpose;
  private final String packagePrefix;
  private final String entryClass;

  OptionalJar(String purpose, String packagePrefix, String entryClass) {
    this.purpose = purpose;
    this.packagePrefix = packagePrefix;
    this.entryClass = entryClass;
  }

  String entryClass() {
    return entryClass;
  }

  /**
   * Throws if these catalog properties need a jar that is missing. Iceberg would name only a class,
   * and in a REST catalog not before it has asked the server.
   */
  static void requireFor(Map<String, String> properties) {
    for (OptionalJar jar : values()) {
      if (jar.isNeededBy(properties) && !jar.isPresent()) {
        throw jar.missing();
      }
    }
  }

  private boolean isNeededBy(Map<String, String> properties) {
    return (this == HIVE && "hive".equalsIgnoreCase(properties.get("type")))
        || (this == GCS && "google".equalsIgnoreCase(properties.get("rest.auth.type")))
        || Stream.of(CatalogProperties.FILE_IO_IMPL, CatalogProperties.CATALOG_IMPL)
            .map(key -> properties.getOrDefault(key, ""))
            .anyMatch(name -> name.startsWith(packagePrefix) || name.equals(entryClass));
  }

  private boolean isPresent() {
    return OptionalJar.class.getResource("/" + entryClass.replace('.', '/') + ".class") != null;
  }

  private LockstepException missing() {
    String module = name().toLowerCase(Locale.ROOT);
    return LockstepException.usage(
        "lake.catalog uses %s, and lockstep-%s.jar is not on the class path"
            .formatted(purpose, module),
        ("build it with `mvn -Poptional -pl optional/%1$s package`, and put"
                + " optional/%1$s/target/lockstep-%1$s.jar into the folder usrlib of Lockstep or of"
                + " Flink, or name it with `flink run --classpath`")
            .formatted(module));
  }
}
