package dev.lockstep.branch;

import dev.lockstep.branch.change.Base;
import dev.lockstep.branch.change.Delta;
import dev.lockstep.branch.change.HeldSnapshot;
import dev.lockstep.branch.change.Names;
import dev.lockstep.branch.change.Pairing;
import dev.lockstep.branch.change.Position;
import dev.lockstep.branch.database.Attempts;
import dev.lockstep.branch.database.DatabaseCopy;
import dev.lockstep.branch.database.Node;
import dev.lockstep.branch.database.Session;
import dev.lockstep.core.error.LockstepException;
import dev.lockstep.ddl.SourceObjects;
import dev.lockstep.ddl.Sql;
import dev.lockstep.mirror.config.BranchConfig;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.rules.InheritedRules;
import dev.lockstep.postgres.connection.SourceConfig;
import dev.lockstep.postgres.slot.Slot;
import dev.lockstep.sink.document.DocumentTable;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates, adopts and drops branches. */
final class Lifecycle {
  private static final Logger LOG = LoggerFactory.getLogger(Lifecycle.class);

  private final Family family;

  Lifecycle(Family family) {
    this.family = family;
  }

  void create(String name, String url, String from) throws SQLException {
    Branch branch = draft(name, url, from);
    Node parent = family.node(from);
    SourceConfig copy = BranchConfig.of(family.config(), name, branch.url()).resolve().source();
    try (Session server = new Session(BranchConfig.connectBeside(copy))) {
      checkServer(server, true);
      DatabaseCopy database = new DatabaseCopy(parent.config().source(), copy, server);
      database.check();
      parent.catchUp();
      parent.requireTriggers();
      family.branches().put(name, branch);
      try {
        parent.setFullIdentity();
        parent.leaseChanges(name, parent.latest().number());
        try (HeldSnapshot base = HeldSnapshot.of(parent)) {
          database.make(base.session());
          base.session().execute("ROLLBACK");
          link(branch, base.position(), Names.of(base.relations()));
        }
      } catch (SQLException | RuntimeException e) {
        undo(branch, database::discard);
        throw e;
      }
    }
  }

  void adopt(String name, String url, String from, String baseLsn) throws SQLException {
    if (!baseLsn.matches("\\p{XDigit}{1,8}/\\p{XDigit}{1,8}")) {
      throw LockstepException.usage(
          "--base-lsn is no WAL position", "write it as PostgreSQL does, such as 16/B374D848");
    }
    String[] halves = baseLsn.split("/", -1);
    long lsn = Long.parseLong(halves[0], 16) << 32 | Long.parseLong(halves[1], 16);
    Branch branch = draft(name, url, from);
    try (Session copy =
        new Session(
            BranchConfig.of(family.config(), name, branch.url()).resolve().source().connect())) {
      List<String> slots =
          copy.column(
              "SELECT slot_name FROM pg_replication_slots WHERE database = current_database() AND NOT temporary AND slot_name LIKE 'lockstep\\_%'");
      if (!slots.isEmpty()) {
        throw LockstepException.refused(
            "that database is already mirrored, through the slot " + slots.get(0),
            "name the copy; if the slot only came along with it, drop the slot there");
      }
      checkServer(copy, false);
    }
    Node parent = family.node(from);
    Base base = new Base(parent, lsn);
    Position position = base.position();
    parent.requireTriggers();
    family.branches().put(name, branch);
    try {
      parent.setFullIdentity();
      parent.leaseChanges(name, position.batch());
      link(branch, position, base.names());
    } catch (SQLException | RuntimeException e) {
      undo(branch, () -> uninstall(family.node(name)));
      throw e;
    }
  }

  /** Removes a branch's mirror and slot. Its database stays. */
  void drop(String name) throws SQLException {
    Branch branch = family.branch(name);
    family.refuseIfBlocked(name, name);
    family.branches().all().stream()
        .filter(other -> other.parent().equals(name))
        .findFirst()
        .ifPresent(
            child -> {
              throw LockstepException.refused(
                  child.name() + " is a branch of " + name, "drop that first");
            });
    remove(branch, () -> uninstall(family.node(name)));
  }

  /** Each step may be repeated, and the branch is listed until the last has been done. */
  private void remove(Branch branch, Attempts.Action clearDatabase) throws SQLException {
    Node node = family.node(branch.name());
    SourceConfig source = node.config().source();
    try (Session server = new Session(BranchConfig.connectBeside(source))) {
      Slot.drop(server.connection(), source.database(), node.config().slotName());
    }
    clearDatabase.run();
    new DocumentTable(node.lake()).migrate(); // An older layout has files outside its tables.
    node.lake().destroy();
    Node parent = family.node(branch.parent());
    parent.endLease(branch.name());
    // Every branch descends from main, so only main is ever left without a link.
    if (family.branches().all().stream().allMatch(other -> other.name().equals(branch.name()))) {
      parent.restoreIdentities();
    }
    family.branches().delete(branch.name());
  }

  private static void uninstall(Node node) throws SQLException {
    SourceConfig source = node.config().source();
    try (Session server = new Session(BranchConfig.connectBeside(source))) {
      if (server.exists("SELECT 1 FROM pg_database WHERE datname = ?", source.database())) {
        try (Session session = node.connect()) {
          new SourceObjects(session.connection(), node.config().name()).uninstall();
        }
      }
    }
  }

  /** Takes back a creation that has failed. That failure is the one to report. */
  private void undo(Branch branch, Attempts.Action clearDatabase) {
    try {
      remove(branch, clearDatabase);
    } catch (SQLException | RuntimeException e) {
      LOG.warn(
          "the unfinished branch {} could not be removed ({}); run `lockstep branch drop {}`",
          branch.name(),
          e.getMessage(),
          branch.name());
    }
  }

  /** Refuses a server or a role with which the branch could not be mirrored. */
  private void checkServer(Session server, boolean creating) throws SQLException {
    List<List<String>> obstacles =
        server.query(Session.sql("obstacles", Map.of()), Boolean.toString(creating));
    if (!obstacles.isEmpty()) {
      throw LockstepException.refused(obstacles.get(0).get(0), obstacles.get(0).get(1));
    }
    String mirror = family.node(Family.MAIN).config().name();
    if (!new SourceObjects(server.connection(), mirror).inspect().canCreateTriggers()) {
      throw LockstepException.refused(
          "the role %s cannot create the event triggers that a branch needs"
              .formatted(server.value("SELECT current_user")),
          "give a URL with a role that can, such as a superuser");
    }
  }

  private Branch draft(String name, String url, String from) {
    int room = MirrorConfig.MAX_NAME_LENGTH - family.node(Family.MAIN).config().name().length() - 2;
    if (!name.matches("[a-z][a-z0-9_]*") || name.length() > room) {
      throw LockstepException.usage(
          "a branch cannot be called " + name,
          "use up to " + room + " of a to z, 0 to 9 and _, starting with a letter");
    }
    if (name.equals(Family.MAIN) || family.branches().get(name).isPresent()) {
      throw LockstepException.refused(
          "the branch " + name + " exists", "choose another name, or drop it");
    }
    if (!family.node(from).config().source().manageIdentity()) {
      throw LockstepException.refused(
          "branches need FULL identity on every table", "set source.replica-identity to manage");
    }
    family.refuseIfBlocked(from, name);
    return new Branch(
        name, from, BranchConfig.storable(family.config(), name, url), Instant.now(), null, null);
  }

  /** Mirrors the copy, and records the two positions that are the common base. */
  private void link(Branch branch, Position base, Map<Long, Names> names) throws SQLException {
    Node child = family.node(branch.name());
    try (Session session = child.connect()) {
      // What the parent's mirrors installed came along.
      for (String publication :
          session.column("SELECT pubname FROM pg_publication WHERE pubname LIKE 'lockstep\\_%'")) {
        session.execute("DROP PUBLICATION " + Sql.identifier(publication));
      }
      // So did the FULL identities that they set, and only their records say which those are.
      if (session.exists("SELECT 1 WHERE to_regclass('lockstep.mirrors') IS NOT NULL")) {
        for (String mirror : session.column("SELECT name FROM lockstep.mirrors")) {
          new SourceObjects(session.connection(), mirror).uninstall();
        }
      }
      session.execute("DROP SCHEMA IF EXISTS lockstep CASCADE");
    }
    InheritedRules.handOn(family.node(branch.parent()).latest().end(), child.lake());
    child.leaseChanges(branch.name(), child.catchUp().number());
    child.setFullIdentity();
    try (HeldSnapshot start = HeldSnapshot.of(child)) {
      Link link =
          Link.of(
              Pairing.NONE.byName(names, Names.of(start.relations())),
              Delta.none(base),
              Delta.none(start.position()));
      family.branches().put(branch.name(), branch.with(link, null));
    }
  }
}
