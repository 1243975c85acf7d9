package dev.lockstep.mirror.check;

import static java.util.stream.Collectors.toMap;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.ColumnChoice;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.ddl.Installation;
import dev.lockstep.ddl.SourceCatalog;
import dev.lockstep.ddl.SourceObjects;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.config.OnLostSlot;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.sink.lake.Lake;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Looks at the source and the lake as a start of the job would find them. */
public final class Preflight {
  private Preflight() {}

  /**
   * @throws LockstepException if the source cannot be reached
   */
  public static Report run(MirrorConfig config) {
    try (Connection connection = config.source().connect()) {
      Server server = Server.read(connection, config.slotName());
      List<Finding> findings = new ArrayList<>(ServerChecks.of(server, config));
      List<String> installs = new ArrayList<>(List.of("replication slot " + config.slotName()));
      installs.addAll(SourceObjects.summary(config.name()));
      if (server.version() < ServerChecks.OLDEST_VERSION) {
        return new Report(true, 0, installs, findings);
      }
      Installation installation = new SourceObjects(connection, config.name()).inspect();
      LakeChecks lake;
      try {
        lake = LakeChecks.of(config.lake());
      } catch (LockstepException e) {
        // Only a mirror that has a slot gains by waiting for its lake.
        if (server.slot() != null || e.kind() != LockstepException.Kind.EXTERNAL) {
          throw e;
        }
        lake =
            new LakeChecks(List.of(Finding.error(String.valueOf(e.getMessage()), e.hint())), null);
      }
      SourceCatalog catalog = new SourceCatalog(connection);
      List<TableDescription> all = catalog.describeAll();
      TableChecks tables =
          new TableChecks(
              config,
              server,
              all,
              catalog.identities(),
              lake.position() == null ? Map.of() : choices(lake.position()));
      tables.needingFull().forEach(table -> installs.add("REPLICA IDENTITY FULL on " + table));
      findings.addAll(installation(installation, server));
      if (new SourceObjects(connection, config.name()).needsSetup()) {
        findings.add(
            Finding.warning(
                "the functions in the schema lockstep are out of date, and the role "
                    + server.role()
                    + " may not replace them",
                SourceObjects.SETUP_HINT));
      }
      findings.addAll(tables.findings());
      findings.addAll(RuleChecks.of(config, all, lake.position()));
      findings.addAll(
          new TreatmentChecks(config, all, lake.position())
              .findings(connection, server.version(), hasTriggers(installation)));
      boolean mayStopSubscribers =
          installation.version() == 0
              && !installation.publication()
              && !config.triggerOptions().subscribersPrepared();
      Finding.error(
              "these publications send all tables, so their subscribers would stop at the tables of the schema lockstep",
              SourceObjects.SUBSCRIBERS_HINT)
          .about(mayStopSubscribers ? server.publicationsOfAll() : List.of())
          .forEach(findings::add);
      findings.addAll(lake.findings());
      findings.addAll(effects(hasTriggers(installation)));
      boolean slotIsGone = server.slot() == null && lake.position() != null;
      if (slotIsGone && config.onLostSlot() == OnLostSlot.STOP) {
        findings.add(
            Finding.error(
                "the lake has a position, and its slot " + config.slotName() + " is gone",
                "check source.url; then set on-lost-slot: resync, which copies every table again"));
      }
      return new Report(
          server.slot() == null && !slotIsGone, tables.mirrored(), installs, findings);
    } catch (SQLException e) {
      throw Queries.failure("cannot inspect " + config.source(), e);
    }
  }

  /**
   * The same, and then tries to write to the lake. That is left out if there are errors already.
   */
  public static Report runAndWrite(MirrorConfig config) {
    Report report = run(config);
    List<Finding> findings = new ArrayList<>(report.findings());
    if (report.passes()) {
      LakeChecks.ofWriting(config).stream()
          .filter(found -> !report.findings().contains(found))
          .forEach(findings::add);
    }
    return new Report(report.firstStart(), report.tables(), report.installs(), findings);
  }

  /** Whether the mirror has run before. A lake that is down cannot say, and counts as a yes. */
  public static boolean mayHaveStarted(MirrorConfig config) {
    try {
      return Lake.exists(config.lake());
    } catch (RuntimeException e) {
      return LockstepException.in(e)
          .map(known -> known.kind() == LockstepException.Kind.EXTERNAL)
          .orElse(true);
    }
  }

  private static Map<Long, ColumnChoice> choices(Boundary lake) {
    return lake.tables().stream()
        .filter(table -> table.droppedAt() == null)
        .collect(
            toMap(table -> table.source().oid(), MirroredTable::choice, (earlier, later) -> later));
  }

  private static boolean hasTriggers(Installation installation) {
    return installation.triggers() || installation.canCreateTriggers();
  }

  private static List<Finding> installation(Installation found, Server server) {
    String setup = "have a superuser run the SQL of `lockstep setup --print`";
    if (found.version() > SourceObjects.VERSION) {
      return List.of(
          Finding.error("a newer Lockstep has set this database up", "upgrade Lockstep"));
    } else if (!found.canInstall()) {
      return List.of(
          Finding.error(
              "the role " + server.role() + " may not set the database up for this mirror", setup));
    } else if (!hasTriggers(found)) {
      return List.of(
          Finding.advice(
              "the role "
                  + server.role()
                  + " cannot create event triggers, so Lockstep will follow the catalog, and copy a table again on any doubt",
              setup));
    }
    return List.of();
  }

  /** Each way in which the application can notice a mirror. */
  private static List<Finding> effects(boolean triggers) {
    List<Finding> notes = new ArrayList<>();
    notes.add(
        Finding.note(
            "SET UNLOGGED fails on a mirrored table"
                + (triggers ? " if a function written in SQL runs it" : ""),
            "first run SELECT lockstep.release('the_table');"));
    notes.add(
        Finding.note(
            triggers
                ? "UPDATE and DELETE fail on a table while DROP INDEX CONCURRENTLY removes its identity index"
                : "when a mirrored table loses its key, UPDATE and DELETE on it fail until the job has noticed",
            "set REPLICA IDENTITY FULL first"));
    if (triggers) {
      notes.add(
          Finding.note(
              "renaming a schema or changing a type holds ACCESS SHARE on its tables until the commit",
              ""));
      notes.add(
          Finding.note(
              "a pg_dump holds Lockstep's event triggers, which only a superuser can restore",
              "go on past those errors: a restored copy does not need them"));
    }
    notes.add(
        Finding.note(
            "a pg_dump holds Lockstep's publication, and names the tables that it gave FULL identity, even those that -T leaves out",
            "for a copy that is not to be mirrored, dump with --no-publications --exclude-table-data='lockstep.*'"));
    notes.add(
        Finding.note(
            "DROP DATABASE fails while the job runs, and pg_upgrade may refuse its slot",
            "stop the job first, and see the runbook"));
    notes.add(
        Finding.note(
            "VACUUM keeps dead rows, and CREATE INDEX CONCURRENTLY waits, for as long as a table's copy takes",
            ""));
    return notes;
  }
}
