package dev.lockstep.mirror.check;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import dev.lockstep.core.evolution.Descriptions;
import dev.lockstep.core.selection.Treatment;
import dev.lockstep.core.source.ColumnDescription;
import dev.lockstep.core.source.Obstacle;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.ColumnChoice;
import dev.lockstep.core.state.ColumnRule;
import dev.lockstep.core.value.Mask;
import dev.lockstep.ddl.Identity;
import dev.lockstep.mirror.config.MirrorConfig;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What stands between each selected table and the lake. Only a mistake in the config stops a start.
 */
final class TableChecks {
  private static final char FULL = 'f';

  private final MirrorConfig config;
  private final Server server;

  private final Map<Long, Identity> identities;
  private final Map<Long, ColumnChoice> choices;

  /** The names that each finding holds for, so that a thousand tables make one message. */
  private final Map<Finding, List<String>> found = new LinkedHashMap<>();

  private final List<String> needingFull = new ArrayList<>();
  private int mirrored;

  /**
   * @param choices the columns that the lake leaves out so far, by the table's OID
   */
  TableChecks(
      MirrorConfig config,
      Server server,
      List<TableDescription> all,
      Map<Long, Identity> identities,
      Map<Long, ColumnChoice> choices) {
    this.choices = choices;
    this.config = config;
    this.server = server;

    this.identities = identities;

    Map<Long, List<TableDescription>> leaves =
        all.stream()
            .filter(table -> !table.partitioned())
            .collect(groupingBy(TableDescription::root));
    all.stream()
        .filter(table -> !table.isPartition() && Descriptions.isWanted(config.selection(), table))
        .sorted(Comparator.comparing(TableDescription::qualifiedName))
        .forEach(table -> check(table, leaves.getOrDefault(table.oid(), List.of())));
  }

  int mirrored() {
    return mirrored;
  }

  List<String> needingFull() {
    return needingFull;
  }

  List<Finding> findings() {
    List<Finding> findings = new ArrayList<>();
    found.forEach((finding, names) -> finding.about(names).forEach(findings::add));
    Finding.note(
            "these get REPLICA IDENTITY FULL, which takes a brief lock, and makes each UPDATE and DELETE log the whole old row",
            "give them a primary key, or set source.replica-identity: never")
        .about(needingFull)
        .forEach(findings::add);
    if (mirrored == 0) {
      findings.add(
          Finding.warning(
              "there is no table to mirror yet",
              "check source.url, source.tables and source.exclude"));
    }
    return findings;
  }

  private void check(TableDescription table, List<TableDescription> leaves) {
    if (table.obstacle() != null && !Descriptions.isSelected(config.scope(), table)) {
      if (table.obstacle() != Obstacle.CHUNK) {
        add(leftOutFor(table.obstacle()), table.qualifiedName());
      }
      return;
    }
    leaves.stream()
        .filter(leaf -> !leaf.logged())
        .forEach(
            leaf ->
                add(
                    leaf.isPartition()
                        ? Finding.warning(
                            "these partitions are unlogged or foreign, so their tables lack their rows in the lake",
                            "run ALTER TABLE ... SET LOGGED, or detach them")
                        : Finding.advice(
                            "unlogged and foreign tables are not mirrored",
                            "run ALTER TABLE ... SET LOGGED, or list them in source.exclude"),
                    leaf.qualifiedName()));
    if (!table.partitioned() && !table.logged()) {
      return;
    }
    // A table that was dropped between the two queries has no identity.
    List<TableDescription> streamed =
        leaves.stream()
            .filter(leaf -> leaf.logged() && identities.containsKey(leaf.oid()))
            .toList();
    streamed.forEach(this::checkRights);
    boolean hasColumns = checkColumns(table);
    if (checkIdentity(table, streamed) && hasColumns) {
      mirrored++;
    }
  }

  private static Finding leftOutFor(Obstacle obstacle) {
    String why =
        switch (obstacle) {
          case HYPERTABLE, CHUNK -> "TimescaleDB keeps their rows in chunks";
          case CITUS -> "Citus keeps their rows in shards";
          case COLUMNAR -> "changes to columnar tables cannot be decoded";
          case PARTITIONS -> "all their partitions are unlogged or foreign";
          case FOREIGN_PARTITION -> "some of their partitions are foreign";
          case NAME -> "their names have no UTF-8 form";
        };
    return Finding.warning(
        "these are not mirrored, as " + why,
        obstacle == Obstacle.FOREIGN_PARTITION
            ? "list them in source.exclude, or by name in source.tables to mirror only their local partitions"
            : "list them in source.exclude");
  }

  private void checkRights(TableDescription leaf) {
    Identity identity = identity(leaf);
    String role = server.role();
    if (!identity.readable()) {
      add(
          Finding.warning(
              "the role " + role + " may not read these, so they cannot be copied",
              "GRANT pg_read_all_data TO " + role + "; or grant USAGE and SELECT"),
          leaf.qualifiedName());
    }
    if (identity.rowSecurity()) {
      add(
          Finding.warning(
              "row security would hide rows of these, so they cannot be copied",
              "ALTER ROLE " + role + " BYPASSRLS;"),
          leaf.qualifiedName());
    }
    if (!identity.owned()) {
      add(
          Finding.warning(
              "the role " + role + " does not own these, so it cannot publish them",
              "have a superuser run the SQL of `lockstep setup --print`"),
          leaf.qualifiedName());
    }
  }

  /** Returns whether the table can be published. */
  private boolean checkIdentity(TableDescription table, List<TableDescription> leaves) {
    boolean filtered = config.selection().treatment(table.schema(), table.name()).where() != null;
    Set<Integer> key = filtered ? Set.of() : Set.copyOf(table.key());
    List<TableDescription> lacking =
        leaves.stream()
            .filter(
                leaf ->
                    identity(leaf).setting() != FULL
                        && (key.isEmpty() || !identity(leaf).key().containsAll(key)))
            .toList();
    boolean full =
        !lacking.isEmpty() || leaves.stream().anyMatch(leaf -> identity(leaf).setting() == FULL);
    if (!lacking.isEmpty() && filtered && !config.source().manageIdentity()) {
      add(
          Finding.error(
              "where needs FULL identity, and source.replica-identity is never",
              "run ALTER TABLE ... REPLICA IDENTITY FULL"),
          table.qualifiedName());
      return false;
    } else if (!lacking.isEmpty() && !config.source().manageIdentity()) {
      add(
          Finding.warning(
              "these have no usable key and are left out, as source.replica-identity is never",
              "add a primary key, or run ALTER TABLE ... REPLICA IDENTITY FULL"),
          table.qualifiedName());
      return false;
    }
    if (full
        && table.columns().stream()
            .anyMatch(column -> column.generation() == ColumnDescription.Generation.VIRTUAL)) {
      add(
          Finding.warning(
              "these are not mirrored, as FULL identity beside a virtual generated column would make UPDATE fail",
              "use a primary key and the default identity, or make the column STORED"),
          table.qualifiedName());
      return false;
    }
    lacking.forEach(leaf -> needingFull.add(leaf.qualifiedName()));
    return true;
  }

  /** Returns whether the config's rule for its columns can be followed. */
  private boolean checkColumns(TableDescription table) {
    ColumnRule rule =
        config.selection().columns(table.schema(), table.name()).orElse(ColumnRule.ALL);
    Treatment treatment = config.selection().treatment(table.schema(), table.name());
    boolean hasKey = true;
    for (ColumnDescription column : table.columns()) {
      String name = table.qualifiedName() + "." + column.name();
      boolean masked = config.selection().keeps(table.schema(), table.name(), column.name());
      boolean hashed =
          masked
              && treatment
                  .mask(column.name())
                  .filter(mask -> mask.method() == Mask.Method.HASH)
                  .isPresent();
      if (!rule.keeps(column.name()) && !hashed && table.key().contains(column.number())) {
        // A migration may put a key under a rule that was right, and must not stop the mirror.
        ColumnChoice known = choices.get(table.oid());
        hasKey = known == null ? !choices.isEmpty() : known.rule().equals(rule);
        String cure =
            masked
                ? "mask it with hash, which keeps rows apart"
                : "correct keep-columns or leave-out-columns";
        add(
            hasKey
                ? Finding.warning(
                    "these left-out columns have become keys, so their tables are mirrored without one, under FULL identity",
                    cure)
                : Finding.error(
                    masked ? "a key cannot have this mask" : "a key cannot be left out", cure),
            name);
      } else if (rule.keeps(column.name()) && !column.streams(server.version())) {
        add(
            Finding.advice(
                "PostgreSQL "
                    + server.version()
                    + " does not stream these generated columns, so the lake lacks them",
                "compute them in your queries"),
            name);
      }
    }
    return hasKey;
  }

  private Identity identity(TableDescription leaf) {
    return requireNonNull(identities.get(leaf.oid()));
  }

  private void add(Finding finding, String name) {
    found.computeIfAbsent(finding, absent -> new ArrayList<>()).add(name);
  }
}
