package dev.lockstep.mirror.stream;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.evolution.CatalogFollower;
import dev.lockstep.core.evolution.Registry;
import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.selection.OnDestructive;
import dev.lockstep.core.source.Listing;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.SourceHistory;
import dev.lockstep.core.state.StreamBasis;
import dev.lockstep.ddl.Installation;
import dev.lockstep.ddl.SourceCatalog;
import dev.lockstep.ddl.SourceObjects;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.config.OnLostSlot;
import dev.lockstep.mirror.note.Notes;
import dev.lockstep.mirror.rules.InheritedRules;
import dev.lockstep.postgres.slot.LostSlotException;
import dev.lockstep.postgres.slot.Slot;
import dev.lockstep.postgres.sql.Histories;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.postgres.sql.Session;
import dev.lockstep.sink.commit.BatchCommitter;
import dev.lockstep.sink.document.DocumentTable;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.trial.NameTrial;
import dev.lockstep.sink.upkeep.Erasure;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings source and lake to where streaming can begin, or refuses.
 *
 * <p>A slot that the lake does not know might be another lake's. So before a slot is created, the
 * lake records a batch without a position, which says that the slot will be ours.
 */
final class Bootstrap {
  private static final Logger LOG = LoggerFactory.getLogger(Bootstrap.class);
  private static final Duration REPORT_PERIOD = Duration.ofSeconds(2);

  private static final String OPEN_TRANSACTIONS =
      """
      SELECT format('process %s (user %s, application "%s", since %s)', pid, usename, application_name, date_trunc('second', xact_start))
      FROM pg_stat_activity WHERE pid = ANY (pg_blocking_pids(?))
      UNION ALL
      SELECT format('prepared transaction %L', gid) FROM pg_prepared_xacts""";

  /**
   * Where a stream begins.
   *
   * @param confirmed the slot's position
   * @param reported whether triggers have been reporting DDL
   */
  record Start(Boundary boundary, long confirmed, boolean reported) {}

  private final MirrorConfig config;
  private final Lake lake;
  private final Connection source;
  private final SourceObjects objects;
  private final Installer installer;

  Bootstrap(MirrorConfig config, Lake lake, Connection source) {
    this.config = config;
    this.lake = lake;
    this.source = source;
    this.objects = new SourceObjects(source, config.name());
    this.installer = new Installer(config, lake, source);
  }

  Start run() throws SQLException {
    Boundary last = lake.batches().latest().map(Batch::end).orElse(null);
    Slot slot = Slot.read(source, config.slotName()).orElse(null);
    SourceHistory here = Histories.of(source, last == null ? 1 : last.history().number());
    Installation found = objects.inspect();
    if (slot != null && (last == null || slot.database() != here.database())) {
      throw LockstepException.refused(
          "the slot "
              + config.slotName()
              + " exists, and belongs to another "
              + (slot.database() == here.database() ? "lake" : "database"),
          "give this mirror another name, or remove the old one with `lockstep drop --yes`");
    }
    prepareLake();
    if (last == null) {
      last =
          commit(
              new Boundary(
                  0,
                  0,
                  here,
                  0,
                  null,
                  1,
                  List.of(),
                  0,
                  StreamBasis.NONE,
                  InheritedRules.atFirstStart(config, lake, source),
                  NameTrial.run(lake)));
    } else if (last.position() == 0) {
      last = here.equals(last.history()) ? last : startOver(last, Set.of());
    } else {
      LostSlotException loss = loss(last, here, slot);
      if (loss == null) {
        if (!found.installed()) {
          installer.awaitRestore();
        }
        if (last.basis().publication() == 0 && !objects.isPublicationWhole()) {
          last = recordStamps(last);
        }
        return new Start(
            last, requireNonNull(slot).confirmed(), installer.install() && found.triggers());
      }
      last = giveUpSlot(loss);
    }
    if (slot != null) {
      Queries.text(source, "SELECT pg_drop_replication_slot(?)::text", config.slotName());
    }
    // The slot reads the publication as it was at each position, so that has to be the older.
    boolean reported = installer.install();
    Listing listing = listing();
    Failpoint.PUBLICATION_CREATED.reach();
    long position = createSlot(here.serverMajorVersion());
    Failpoint.SLOT_CREATED.reach();
    Registry registry = new Registry(last, Bootstrap::noMarks);
    registry.setBasis(
        new StreamBasis(
            listing.publication(),
            listing.reporting(),
            Map.of(),
            Queries.text(source, "SHOW lc_monetary")));
    Boundary start = commit(registry.end(last.history(), position, null, last.ignoredMessages()));
    return new Start(start, position, reported);
  }

  private void prepareLake() throws SQLException {
    OlderJob.refuse(config, lake, source);

    if (config.eraseWithin() != null) {
      Erasure.requireDeletes(lake.batches().table());
    }
    new DocumentTable(lake).migrate();
  }

  /**
   * Records that every table needs a copy from a new slot, or refuses if a person must agree first.
   */
  Boundary giveUpSlot(LostSlotException loss) throws SQLException {
    Boundary last = lake.batches().latest().orElseThrow().end();
    if (loss.kind() == LostSlotException.Kind.CHANGE) {
      return skipOnRequest(last, loss);
    }
    // A new slot skips what the old one held, which may be the very drop that should pause a table.
    boolean harmless =
        loss.kind() == LostSlotException.Kind.PUBLICATION
            && config.ddl().onDestructive() == OnDestructive.APPLY;
    if (!harmless && config.onLostSlot() == OnLostSlot.STOP) {
      throw refusal(
          loss,
          "check source.url; then set on-lost-slot: resync, which copies every table again into the same lake tables");
    }
    LOG.warn("{}; copying every table again", loss.getMessage());
    return startOver(last, Set.of());
  }

  /** The request is behind the change in the stream, so it is looked for in the lake. */
  private Boundary skipOnRequest(Boundary last, LostSlotException loss) throws SQLException {
    Set<Integer> all =
        last.tables().stream()
            .filter(table -> !table.isGone())
            .map(MirroredTable::id)
            .collect(toSet());
    Notes notes = new Notes(config, lake);
    String request =
        notes
            .pendingResync(all)
            .orElseThrow(
                () ->
                    refusal(
                        loss,
                        "correct or delete that row, or exclude its table; then `lockstep resync --all` gets past it"));
    LOG.warn("{}; going past it, and copying every table again", loss.getMessage());
    Boundary next = startOver(last, all);
    notes.discard(List.of(request));
    return next;
  }

  private LockstepException refusal(LostSlotException loss, String cure) {
    return LockstepException.refused(
        "cannot go on with " + config.name() + ": " + loss.getMessage(), cure);
  }

  private @Nullable LostSlotException loss(Boundary last, SourceHistory here, @Nullable Slot slot)
      throws SQLException {
    String reason = slotLoss(last, here, slot);
    if (reason != null) {
      return new LostSlotException(LostSlotException.Kind.SLOT, reason);
    }
    return last.basis().isOf(listing().publication())
        ? null
        : LostSlotException.ofPublication(config.slotName());
  }

  /** A lake without stamps would take those of the mended publication, and miss the gap. */
  private Boundary recordStamps(Boundary last) throws SQLException {
    List<Long> leaves = last.tables().stream().flatMap(table -> table.leaves().stream()).toList();
    Map<Long, Long> stamps = new HashMap<>();
    new SourceCatalog(source)
        .listing(config.name(), leaves)
        .tables()
        .forEach((leaf, entry) -> stamps.put(leaf, entry.stamp()));
    Registry registry = new Registry(last, Bootstrap::noMarks);
    registry.setBasis(last.basis().withStamps(stamps));
    return commit(
        registry.end(last.history(), last.position(), last.lastCommit(), last.ignoredMessages()));
  }

  private Listing listing() throws SQLException {
    return new SourceCatalog(source).listing(config.name(), Set.of());
  }

  private @Nullable String slotLoss(Boundary last, SourceHistory here, @Nullable Slot slot)
      throws SQLException {
    String name = "the slot " + config.slotName();
    if (!here.equals(last.history())) {
      return "the source is not the database that the lake mirrors: it was upgraded, restored or replaced";
    } else if (slot == null) {
      return name + " is gone";
    } else if (slot.lost()) {
      return name + " was invalidated by the server, which has removed WAL that the lake lacks";
    } else if (slot.confirmed() > last.position()) {
      // A job that is running confirms what it has just committed.
      return slot.holder() != 0
          ? null
          : name
              + " is at "
              + Boundary.lsn(slot.confirmed())
              + ", past the lake at "
              + Boundary.lsn(last.position());
    } else if (Queries.number(source, "SELECT pg_current_wal_insert_lsn() - '0/0'")
        < last.position()) {
      return "the source's WAL ends before the lake's position: it was restored to an earlier point";
    }
    return null;
  }

  /**
   * @param resynced the tables whose pause ends too
   */
  private Boundary startOver(Boundary last, Set<Integer> resynced) throws SQLException {
    installer.awaitRestore();
    SourceHistory next = Histories.of(source, last.history().number() + 1);
    Registry registry = new Registry(last, Bootstrap::noMarks);
    CatalogFollower follower =
        new CatalogFollower(config.scope(), registry, next.serverMajorVersion());
    follower.rebind(new SourceCatalog(source).describeAll(), Instant.now());
    follower.resync(resynced);
    return commit(registry.end(next, 0, null, last.ignoredMessages()));
  }

  /** Creating a slot waits for every transaction that has written, anywhere on the server. */
  private long createSlot(int serverVersion) throws SQLException {
    int process = source.unwrap(PGConnection.class).getBackendPID();
    Thread reporter = Threads.daemon("lockstep-slot", () -> reportWaits(process));
    reporter.start();
    try {
      return Queries.number(
          source,
          "SELECT lsn - '0/0' FROM pg_create_logical_replication_slot(?, 'pgoutput'"
              + (serverVersion >= 17 ? ", failover => true)" : ")"),
          config.slotName());
    } finally {
      reporter.interrupt();
    }
  }

  private void reportWaits(int process) {
    try (Session session = new Session(config.source())) {
      Set<String> named = new HashSet<>();
      while (true) {
        Thread.sleep(REPORT_PERIOD.toMillis());
        Queries.list(session.get(), row -> row.getString(1), OPEN_TRANSACTIONS, process).stream()
            .filter(named::add)
            .forEach(
                blocker ->
                    LOG.warn(
                        "the slot cannot be created until the open transaction of {} ends",
                        blocker));
      }
    } catch (InterruptedException | SQLException | LockstepException e) {
      LOG.debug("no longer watching the creation of the slot", e);
    }
  }

  private Boundary commit(Boundary boundary) {
    try (BatchCommitter committer =
        new BatchCommitter(lake, config.publisher(lake), config.lifetimes())) {
      return committer.commit(boundary, List.of(), List.of()).end();
    }
  }

  private static void noMarks(MirroredTable table, byte kind, long leaf, long sequence) {
    throw new IllegalStateException("no rows are discarded outside a transaction");
  }
}
