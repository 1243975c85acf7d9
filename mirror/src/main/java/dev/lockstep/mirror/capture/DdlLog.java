package dev.lockstep.mirror.capture;

import dev.lockstep.core.evolution.CatalogFollower;
import dev.lockstep.core.evolution.Registry;
import dev.lockstep.core.source.CatalogChange;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.SourceCommit;
import dev.lockstep.ddl.DdlMessage;
import dev.lockstep.ddl.DdlRecord;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.sink.commit.DdlEntry;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows DDL and sends on its records, less all that is about what the selection leaves out. */
final class DdlLog {
  private final MirrorConfig config;
  private final Registry registry;
  private final CatalogFollower follower;
  private final Consumer<CaptureEvent> out;
  private int ownRecords;

  DdlLog(
      MirrorConfig config,
      Registry registry,
      CatalogFollower follower,
      Consumer<CaptureEvent> out) {
    this.config = config;
    this.registry = registry;
    this.follower = follower;
    this.out = out;
  }

  void beginTransaction() {
    ownRecords = 0;
  }

  void reported(DdlMessage message, SourceCommit commit) {
    Map<Long, MirroredTable> before = tables();
    List<DdlRecord> records =
        message.records(
            oid -> Optional.ofNullable(before.get(oid)).map(MirroredTable::source).orElse(null),
            config.ddl().includeQuery());
    registry.eras().dateByTransaction();
    follower.follow(message.change(), false, commit.time());
    Map<Long, MirroredTable> after = tables();
    records.forEach(
        record -> send(record, before.get(record.table()), after.get(record.table()), commit));
  }

  void observed(CatalogChange change, SourceCommit commit) {
    Map<Long, MirroredTable> before = tables();
    follower.follow(change, true, commit.time());
    Map<Long, MirroredTable> after = tables();
    for (long oid :
        Stream.concat(before.keySet().stream(), after.keySet().stream()).distinct().toList()) {
      MirroredTable was = before.get(oid);
      MirroredTable is = after.get(oid);
      if (was == null || is == null || !was.source().equals(is.source())) {
        DdlRecord.observed(
                config.source().database(),
                commit.xid(),
                ++ownRecords,
                was == null ? null : was.source(),
                is == null ? null : is.source())
            .ifPresent(record -> send(record, was, is, commit));
      }
    }
  }

  void truncated(List<Long> leaves, boolean cascade, SourceCommit commit) {
    registry.eras().dateByTransaction();
    Map<Integer, Set<Long>> byTable = new TreeMap<>();
    for (long leaf : leaves) {
      MirroredTable table = registry.owner(leaf);
      if (table != null && table.isFollowed()) {
        byTable.computeIfAbsent(table.id(), id -> new HashSet<>()).add(leaf);
      }
    }
    byTable.forEach(
        (id, emptied) -> {
          MirroredTable table = registry.get(id);
          follower.truncate(table, emptied);
          send(
              DdlRecord.truncate(
                  config.source().database(), commit.xid(), ++ownRecords, table.source(), cascade),
              table,
              table,
              commit);
        });
  }

  private void send(
      DdlRecord record,
      @Nullable MirroredTable before,
      @Nullable MirroredTable after,
      SourceCommit commit) {
    MirroredTable table = after == null ? before : after;
    if (table == null && record.table() != 0) {
      return;
    }
    int id = table == null ? 0 : table.id();
    record
        .without(table == null ? Map.of() : table.choice().leftOut())
        .ifPresent(
            kept ->
                out.accept(
                    new CaptureEvent.Ddl(
                        new DdlEntry(registry.batch(), registry.take(1), commit, id, kept))));
  }

  private Map<Long, MirroredTable> tables() {
    Map<Long, MirroredTable> tables = new LinkedHashMap<>();
    registry.all().stream()
        .filter(table -> table.droppedAt() == null)
        .forEach(table -> tables.put(table.source().oid(), table));
    return tables;
  }
}
