package dev.lockstep.mirror.config;

import static dev.lockstep.core.error.Spelling.quote;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.retention.Lifetimes;
import dev.lockstep.core.selection.OnDestructive;
import dev.lockstep.postgres.connection.Connector;
import dev.lockstep.postgres.connection.Endpoint;
import dev.lockstep.postgres.connection.Environment;
import dev.lockstep.postgres.connection.SourceConfig;
import dev.lockstep.postgres.connection.SourceUrl;
import dev.lockstep.sink.lake.Housekeeping;
import dev.lockstep.sink.lake.LakeSettings;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The keys of {@code lockstep.yaml}, with their defaults and limits. */
final class ConfigReader {
  static final List<String> KEYS =
      List.of(
          "name",
          "source",
          "lake",
          "schemas",
          "tables",
          "capture-interval",
          "apply-interval",
          "max-hold",
          "visibility-delay",
          "retention",
          "query-age",
          "erase-within",
          "mask-key",
          "parallelism",
          "on-lost-slot",
          "copy",
          "ddl");
  static final List<String> SOURCE_KEYS =
      List.of("url", "tables", "exclude", "replica-identity", "subscribers-prepared", "reader");
  static final List<String> LAKE_KEYS =
      List.of("path", "catalog", "prefix", "trino-catalog", "deletes", "upkeep");
  static final List<String> COPY_KEYS = List.of("tables", "connections", "max-rate");
  static final List<String> DDL_KEYS =
      List.of("include-query", "max-message-size", "on-destructive");

  private enum ReplicaIdentity {
    MANAGE,
    NEVER
  }

  private enum UpkeepBy {
    LOCKSTEP,
    CATALOG
  }

  private ConfigReader() {}

  /**
   * @param configFile in a running job, reads the source's endpoint again; otherwise null
   */
  static MirrorConfig read(Setting root, @Nullable Supplier<Optional<Endpoint>> configFile) {
    root.allowing(KEYS);
    Setting source = root.get("source").allowing(SOURCE_KEYS);
    Setting lake = root.get("lake").allowing(LAKE_KEYS);
    Setting copy = root.get("copy").allowing(COPY_KEYS);
    Setting ddl = root.get("ddl").allowing(DDL_KEYS);
    String name = root.get("name").required(ConfigReader::mirrorName);
    int cores = Runtime.getRuntime().availableProcessors();
    Duration retention =
        root.get("retention").optional(Quantities::duration).orElse(Duration.ofDays(7));
    Duration queryAge =
        root.get("query-age").optional(Quantities::duration).orElse(Duration.ofMinutes(30));
    Duration eraseWithin = eraseWithin(root);
    return new MirrorConfig(
        name,
        source(name, source, configFile),
        lake(name, lake, Lifetimes.of(retention, queryAge, eraseWithin)),
        SelectionReader.read(root),
        root.get("capture-interval").optional(ConfigReader::interval).orElse(Duration.ofSeconds(5)),
        root.get("apply-interval").optional(ConfigReader::interval).orElse(Duration.ofMinutes(5)),
        root.get("max-hold").optional(Quantities::duration).orElse(Duration.ofMinutes(1)),
        root.get("visibility-delay").optional(Quantities::duration).orElse(Duration.ofSeconds(2)),
        retention,
        queryAge,
        eraseWithin,
        root.get("parallelism").integer(Math.min(cores, 4), 1, 128),
        root.get("on-lost-slot").choice(OnLostSlot.STOP),
        new CopyConfig(
            copy.get("tables").integer(2, 1, 64),
            copy.get("connections").integer(2, 1, 64),
            copy.get("max-rate").optional(Quantities::rate).orElse(0L)),
        new DdlConfig(
            ddl.get("include-query").flag(false),
            ddl.get("max-message-size").optional(Quantities::bytes).orElse(1 << 20),
            ddl.get("on-destructive").choice(OnDestructive.APPLY)));
  }

  private static String mirrorName(String text) {
    String name = text.toLowerCase(Locale.ROOT);
    if (!name.matches("[a-z0-9_]+") || name.length() > MirrorConfig.MAX_NAME_LENGTH) {
      throw LockstepException.usage(
          quote(text) + " cannot be part of a replication slot's name",
          "use up to " + MirrorConfig.MAX_NAME_LENGTH + " of a to z, 0 to 9 and _");
    }
    return name;
  }

  static Endpoint endpoint(Setting source) {
    Environment environment = source.environment();
    SourceUrl url =
        source.get("url").unexpanded(text -> SourceUrl.parse(SourceUrl.expand(text, environment)));
    return source.get("url").located(() -> Endpoint.of(url, environment, source.folder()));
  }

  private static SourceConfig source(
      String name, Setting source, @Nullable Supplier<Optional<Endpoint>> configFile) {
    Endpoint endpoint = endpoint(source);
    ReplicaIdentity identity = source.get("replica-identity").choice(ReplicaIdentity.MANAGE);
    String reader = source.get("reader").optional(ConfigReader::reader).orElse("native");
    return new SourceConfig(
        name,
        endpoint,
        identity == ReplicaIdentity.MANAGE,
        source.get("subscribers-prepared").flag(false),
        reader,
        new Connector(name, endpoint, configFile));
  }

  private static String reader(String text) {
    if (!text.matches("(?i)native|flink-cdc")) {
      throw LockstepException.usage(quote(text) + " is not allowed", "write native or flink-cdc");
    }
    return text.toLowerCase(Locale.ROOT);
  }

  private static LakeSettings lake(String name, Setting lake, Lifetimes lifetimes) {
    Map<String, String> catalog = PropertyRules.ofCatalog(lake.get("catalog"));
    Optional<Path> path = lake.get("path").optional(text -> folder(text, lake));
    if (path.isPresent() && !catalog.isEmpty()) {
      throw lake.error(
          "has both path and catalog", "keep path for the embedded lake, or catalog for your own");
    }
    boolean byCatalog = lake.get("upkeep").choice(UpkeepBy.LOCKSTEP) == UpkeepBy.CATALOG;
    if (byCatalog && lifetimes.erasePeriod() != null) {
      throw lake.get("upkeep")
          .error(
              "leaves to the catalog the files that erase-within must delete",
              "remove one of the two");
    }
    return new LakeSettings(
        name,
        lake.get("prefix").optional(ConfigReader::prefix).orElse(""),
        catalog.isEmpty() ? path.orElse(lake.folder().resolve("lake")) : null,
        catalog,
        lake.get("trino-catalog").optional(SelectionReader::notEmpty).orElse("lockstep"),
        new Housekeeping(byCatalog, lifetimes.snapshotSpacing()));
  }

  private static Path folder(String text, Setting lake) {
    if (text.matches("[A-Za-z][\\w+]+:/.*")) {
      throw LockstepException.usage(
          "a URL is not a folder", "for an object store, set lake.catalog and its warehouse");
    }
    String home = lake.environment().home();
    try {
      String path = text.startsWith("~/") ? home + text.substring(1) : text;
      return lake.folder().resolve(SelectionReader.notEmpty(path)).normalize();
    } catch (InvalidPathException e) {
      throw LockstepException.usage(
          "this is no path: " + e.getReason(), "name a folder, and run under a UTF-8 locale");
    }
  }

  private static String prefix(String text) {
    return text.isEmpty() ? text : SelectionReader.lakeName(text);
  }

  private static Duration interval(String text) {
    Duration interval = Quantities.duration(text);
    if (interval.isZero()) {
      throw LockstepException.usage("it cannot be zero", "give a duration such as 1s");
    }
    return interval;
  }

  private static @Nullable Duration eraseWithin(Setting root) {
    Setting setting = root.get("erase-within");
    boolean off = setting.optional(text -> text.matches("(?i)off|never|no|false")).orElse(true);
    if (off) {
      return null;
    }
    PropertyRules.requireDeleting(root.get("lake").get("catalog"));
    root.get("tables")
        .entries()
        .values()
        .forEach(
            rule -> {
              PropertyRules.requireDeleting(rule.get("properties"));
              if (rule.get("history").flag(false)) {
                throw rule.get("history")
                    .error(
                        "keeps for ever the rows that erase-within must delete",
                        "remove one of the two");
              }
            });
    return setting.required(ConfigReader::interval);
  }
}
