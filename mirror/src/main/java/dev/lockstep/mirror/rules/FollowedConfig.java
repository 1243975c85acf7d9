package dev.lockstep.mirror.rules;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.evolution.CatalogFollower;
import dev.lockstep.core.evolution.Registry;
import dev.lockstep.core.json.StoredDocument;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Keeps a command that only reads from imposing its config on the lake, as the job that it starts
 * in order to catch up would.
 *
 * <p>What a config would do to the tables that the lake has is tried out on a scratch registry.
 * That cannot tell what it would do to others, such as a table that only a wider selection includes
 * or one that is still in the WAL. So each job also records the settings that decide about those.
 */
public final class FollowedConfig {
  private static final String KIND = "config";
  private static final String KEY = "followed";

  /**
   * What a job records.
   *
   * @param values the text of each setting, by the words that name it in an error
   * @param retention a job with a shorter one would purge dropped tables early
   */
  @StoredDocument(name = "followed-config")
  record Settings(Map<String, String> values, Duration retention) {}

  private FollowedConfig() {}

  /** For a job that has the slot, and has committed a batch under this config. */
  public static void record(MirrorConfig config, Lake lake) {
    Settings settings = settings(config);
    if (!documents(lake).get(KEY).equals(Optional.of(settings))) {
      documents(lake).put(KEY, settings);
    }
  }

  /** Throws if a job with this config would change what the lake mirrors, or under what names. */
  public static void require(MirrorConfig config, Lake lake) {
    Optional<String> difference =
        lake.batches()
            .latest()
            .map(Batch::end)
            .flatMap(end -> changedTable(config, end).or(() -> changedSetting(config, lake)));
    if (difference.isPresent()) {
      throw LockstepException.refused(
          "this config is not the one that the lake follows for "
              + config.name()
              + ": "
              + difference.get(),
          "use the job's config, or make the lake follow this one with `lockstep sync`"
              + " (for a branch, `lockstep branch sync`)");
    }
  }

  private static Optional<String> changedTable(MirrorConfig config, Boundary end) {
    Registry scratch = new Registry(end, (table, kind, leaf, sequence) -> {});
    new CatalogFollower(config.scope(), scratch, end.history().serverMajorVersion())
        .reconfigure(Instant.now());
    for (MirroredTable before : end.tables()) {
      MirroredTable after = scratch.get(before.id());
      String name = before.source().qualifiedName();
      if (after.isGone() != before.isGone()) {
        return Optional.of("it would remove " + name);
      } else if (!after.choice().leftOut().keySet().equals(before.choice().leftOut().keySet())) {
        return Optional.of("it would mirror other columns of " + name);
      } else if (!after.shape().equals(before.shape()) || !after.rules().equals(before.rules())) {
        return Optional.of("it has another mask, type, filter or other rule for " + name);
      } else if (!after.name().equals(before.name())) {
        return Optional.of("it would rename " + before.name() + " to " + after.name());
      }
    }
    return Optional.empty();
  }

  private static Optional<String> changedSetting(MirrorConfig config, Lake lake) {
    Settings own = settings(config);
    Settings recorded = documents(lake).get(KEY).orElse(own);
    for (Map.Entry<String, String> setting : own.values().entrySet()) {
      String followed = recorded.values().getOrDefault(setting.getKey(), setting.getValue());
      if (!followed.equals(setting.getValue())) {
        return Optional.of(
            "%s is %s here, and %s in the lake"
                .formatted(setting.getKey(), setting.getValue(), followed));
      }
    }
    return own.retention().compareTo(recorded.retention()) < 0
        ? Optional.of("its retention is shorter")
        : Optional.empty();
  }

  private static Settings settings(MirrorConfig config) {
    Map<String, String> columns = new TreeMap<>();
    config
        .selection()
        .namedColumns()
        .forEach(
            (tables, names) -> {
              if (!names.isEmpty()) {
                columns.put(tables.toString(), names.toString());
              }
            });
    Map<String, String> values = new TreeMap<>();
    values.put("the selection of tables", config.selection().toString());
    values.put("the list of ruled columns", columns.toString());
    values.put("source.replica-identity", config.source().manageIdentity() ? "manage" : "never");
    values.put("ddl.on-destructive", config.ddl().onDestructive().name().toLowerCase(Locale.ROOT));
    values.put("ddl.include-query", Boolean.toString(config.ddl().includeQuery()));
    values.put("lake.trino-catalog", config.lake().trinoCatalog());
    return new Settings(values, config.lifetimes().retention());
  }

  private static Documents<Settings> documents(Lake lake) {
    return new Documents<>(lake, KIND, Settings.class);
  }
}
