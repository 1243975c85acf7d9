package dev.lockstep.mirror.rules;

import dev.lockstep.core.evolution.ColumnNames;
import dev.lockstep.core.evolution.Unmirrored;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.RuleMemory;
import dev.lockstep.ddl.SourceCatalog;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/**
 * Hands a mirror's decisions on to the new mirror of a copy of its source. The config alone would
 * let in a left-out column that was renamed, and a partition that was detached.
 */
public final class InheritedRules {
  private static final String KEY = "inherited";

  private InheritedRules() {}

  /** Must come before the first start of the mirror that has this lake. */
  public static void handOn(Boundary parent, Lake lake) {
    RuleMemory memory = parent.rules();
    Stream<RuleMemory.Original> own =
        parent.tables().stream()
            .filter(table -> !table.choice().hidden().isEmpty())
            .map(
                table ->
                    new RuleMemory.Original(
                        List.copyOf(ColumnNames.of(table).columns().values()), table.choice()));
    documents(lake)
        .put(
            KEY,
            new RuleMemory(
                memory.exclusions(),
                List.of(),
                memory.matched(),
                Stream.concat(memory.originals().stream(), own).toList()));
  }

  /** What a mirror knows at its first start. */
  public static RuleMemory atFirstStart(MirrorConfig config, Lake lake, Connection source)
      throws SQLException {
    RuleMemory inherited = documents(lake).get(KEY).orElse(null);
    if (inherited == null) {
      return RuleMemory.NONE;
    }
    Unmirrored unmirrored = new Unmirrored(config.scope(), inherited);
    unmirrored.rebind(new SourceCatalog(source).describeAll());
    return unmirrored.memory(inherited.matched());
  }

  private static Documents<RuleMemory> documents(Lake lake) {
    return new Documents<>(lake, "config", RuleMemory.class);
  }
}
