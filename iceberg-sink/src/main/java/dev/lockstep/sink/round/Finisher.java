package dev.lockstep.sink.round;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Round;
import dev.lockstep.core.state.TargetSnapshot;
import dev.lockstep.sink.commit.Publisher;
import dev.lockstep.sink.commit.RollForward;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.Watermarks;
import dev.lockstep.sink.targets.HistoryTables;
import dev.lockstep.sink.targets.Targets;
import dev.lockstep.sink.view.Views;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends a round: moves targets to their names, replaces their views, records the round, and
 * publishes what was waiting for it.
 *
 * <p>No catalog swaps two names at once. So a target that changes its name is first parked under
 * its id, with its views refusing; the new names are recorded as unsettled; and only then are they
 * taken. Wherever that stops, each target is under its recorded name or parked, and the next round
 * goes on from there. A target that cannot be parked keeps its old name, without views that answer,
 * and only the table that wants that name waits with it.
 */
public final class Finisher implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Finisher.class);

  private final Lake lake;
  private final Publisher publisher;
  private final Duration queryAge;
  private final Targets targets;
  private final HistoryTables histories;
  private final Views views;
  private final RollForward rollForward;
  private final ExecutorService threads;

  /** The tables whose feeds this job has written. An earlier job may have written other SQL. */
  private final Set<Integer> currentFeeds = ConcurrentHashMap.newKeySet();

  public Finisher(Lake lake, Publisher publisher, Duration queryAge) {
    this.lake = lake;
    this.publisher = publisher;
    this.queryAge = queryAge;
    this.targets = new Targets(lake);
    this.histories = new HistoryTables(lake);
    this.views = new Views(lake);
    this.rollForward = new RollForward(lake);
    this.threads = Threads.pool("lockstep-views", lake.settings().concurrentCommits());
  }

  /** Returns the number of the last row that it added to the journal of rounds. */
  public long finish(Results results) {
    publisher.watermarks().create();
    Run run = new Run(results, lake.latestRound());
    run.finish(results.outcomes());
    publish(results.batch());
    lake.batches().latest().ifPresent(this::publish);
    return run.last.number();
  }

  /** Publishes a batch if nothing holds it back. Its committer may not be through with it yet. */
  public void publish(Batch batch) {
    Watermarks.Published published = publisher.watermarks().read();
    if (published.batch() < batch.number()
        && publisher.hold(batch, lake.latestRound(), published).isEmpty()) {
      rollForward.run(batch);
      publisher.offer(batch);
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
    rollForward.close();
  }

  private final class Run {
    private final Results results;
    private final Batch batch;
    private final Map<Integer, AppliedTable> before;
    private final Map<Integer, MirroredTable> sources;
    private final Map<Integer, AppliedTable> tables = new ConcurrentSkipListMap<>();
    private final Map<Integer, String> failures = new ConcurrentSkipListMap<>();
    private final Set<Integer> unsettled;

    /** The targets that could not give up their old names, by id. */
    private final Map<Integer, LakeName> stuck = new ConcurrentHashMap<>();

    private Round last;
    private Round.@Nullable Finished finished;

    Run(Results results, Round last) {
      this.results = results;
      this.batch = results.batch();
      this.last = last;
      finished = last.finished();
      before = last.byId();
      sources = batch.end().tables().stream().collect(toMap(MirroredTable::id, table -> table));
      tables.putAll(before);
      tables.keySet().retainAll(sources.keySet());
      failures.putAll(last.failures());
      failures.keySet().retainAll(sources.keySet());
      unsettled = new TreeSet<>(last.unsettled());
    }

    void finish(List<Outcome> outcomes) {
      Set<Integer> applied = new HashSet<>();
      for (Outcome outcome : outcomes) {
        if (!sources.containsKey(outcome.table())) {
          continue;
        }
        if (outcome.applied() != null) {
          tables.merge(outcome.table(), outcome.applied(), (old, next) -> next.succeeding(old));
          failures.remove(outcome.table());
          applied.add(outcome.table());
        } else if (outcome.failure() != null) {
          fail(outcome.table(), outcome.failure());
        }
      }
      rename();
      Set<Integer> replaced = shortenBridges();
      replaced.addAll(applied);
      Set<Integer> stillUnsettled = new TreeSet<>(unsettled);
      stillUnsettled.retainAll(results.unmoved());
      stillUnsettled.removeAll(applied);
      Threads.forEach(
          threads,
          tables.values().stream()
              .filter(table -> replaced.contains(table.id()) || unsettled.contains(table.id()))
              .filter(table -> !stuck.containsKey(table.id()))
              .filter(table -> !stillUnsettled.contains(table.id()))
              .toList(),
          this::show);
      finished = CommonSnapshots.find(results, tables, failures.keySet(), finished);
      record(stillUnsettled);
      Failpoint.ROUND_RECORDED.reach();
      if (!applied.isEmpty()) {
        LOG.info("applied {} tables up to batch {}", applied.size(), batch.number());
      }
    }

    /**
     * Forgets the earlier snapshots that no query can need, and returns the ids of their tables.
     * The latest of them may be of an epoch that capture is about to publish.
     */
    private Set<Integer> shortenBridges() {
      Watermarks.Published published = publisher.watermarks().read();
      Instant since = Instant.now().minus(publisher.margin());
      Set<Integer> shortened = new HashSet<>();
      for (AppliedTable table : List.copyOf(tables.values())) {
        List<TargetSnapshot> earlier = table.earlier();
        List<TargetSnapshot> needed =
            earlier.stream()
                .filter(
                    from ->
                        published.showsEpoch(table.id(), from.mark().epoch(), since)
                            || (from.equals(earlier.get(earlier.size() - 1))
                                && from.mark().epoch() > published.newest(table.id()).epoch()))
                .toList();
        if (needed.size() < earlier.size()) {
          tables.put(table.id(), table.withEarlier(needed));
          shortened.add(table.id());
        }
      }
      return shortened;
    }

    private void rename() {
      List<AppliedTable> movers =
          tables.values().stream()
              .filter(table -> MirrorProgress.mustMove(source(table), table))
              .filter(table -> !results.unmoved().contains(table.id()))
              .toList();
      if (!movers.isEmpty()) {
        Set<@Nullable LakeName> wanted = new HashSet<>();
        movers.forEach(table -> wanted.add(MirrorProgress.wantedName(source(table))));
        Threads.forEach(threads, movers, table -> vacate(table, wanted.contains(table.name())));
        Threads.forEach(threads, movers, this::assign);
        movers.forEach(table -> unsettled.add(table.id()));
        movers.forEach(this::forgetIfRenamed);
        record(unsettled);
        Failpoint.NAMES_RECORDED.reach();
      }
    }

    /** Under a new name, its old snapshot would give a state that the source never had. */
    private void forgetIfRenamed(AppliedTable table) {
      if (finished != null
          && !Objects.equals(table.name(), MirrorProgress.wantedName(source(table)))) {
        finished = finished.without(table.id());
      }
    }

    private void vacate(AppliedTable table, boolean isWanted) {
      LakeName name = table.name();
      if (name != null && !name.equals(MirrorProgress.wantedName(source(table)))) {
        try {
          if (isWanted) {
            views.refuse(name, "another table is taking its name");
          } else {
            views.remove(name);
          }
          if (source(table).isGone()) {
            // No resync can mend the target of a dropped table, so it would keep the name for ever.
            targets.dropIfUnreadable(table.id(), name);
          }
          histories.park(table.id(), name);
          targets.park(table.id(), name);
        } catch (RuntimeException e) {
          stuck.put(table.id(), name);
          fail(table.id(), "its target cannot give up the name " + name, e);
          return;
        }
        Failpoint.TARGET_PARKED.reach();
      }
    }

    private void assign(AppliedTable table) {
      if (!stuck.containsKey(table.id())) {
        LakeName name = MirrorProgress.wantedName(source(table));
        boolean granted = name != null && mayHave(table, name);
        tables.put(table.id(), table.shownAs(granted ? name : null, source(table).pause()));
      }
    }

    /** Records the reason if it may not. */
    private boolean mayHave(AppliedTable table, LakeName name) {
      if (stuck.containsValue(name)) {
        fail(table.id(), "another table has yet to give up the name " + name + "; see the log");
        return false;
      }
      try {
        if (targets.isTaken(table.id(), name)) {
          fail(table.id(), lake.notOurs(name.target()).summary());
          return false;
        }
        return true;
      } catch (RuntimeException e) {
        fail(table.id(), "cannot tell whether the name " + name + " is free", e);
        // A target that was not parked is found only by its name.
        return name.equals(table.name());
      }
    }

    private void show(AppliedTable table) {
      LakeName name = table.name();
      if (name == null) {
        return;
      }
      AppliedTable old = before.get(table.id());
      try {
        targets.unpark(table.id(), name);
        Failpoint.TARGET_RENAMED.reach();
        views.publish(table);
        if (old == null
            || !currentFeeds.contains(table.id())
            || old.mark().epoch() != table.mark().epoch()
            || unsettled.contains(table.id())
            || last.failures().containsKey(table.id())) {
          views.putFeed(table);
          currentFeeds.add(table.id());
        }
        if (source(table).rules().history()) {
          histories.unpark(table.id(), name);
        }
      } catch (RuntimeException e) {
        fail(table.id(), "its name or its views cannot be written", e);
      }
      Failpoint.VIEW_REPLACED.reach();
    }

    private void record(Set<Integer> stillUnsettled) {
      last =
          new Round(
              last.number() + 1,
              batch.number(),
              List.copyOf(tables.values()),
              Set.copyOf(stillUnsettled),
              finished,
              Map.copyOf(failures));
      // Upkeep keeps what the round of one query age ago named.
      lake.rounds().append(last, lake.rounds().numberAt(Instant.now().minus(queryAge)).orElse(0));
    }

    /** If it is the lake as a whole that fails, so will the recording of the round. */
    private void fail(int id, String what, RuntimeException cause) {
      Threads.throwIfInterrupted();
      fail(
          id,
          LockstepException.in(cause)
              .orElseGet(() -> lake.settings().failure(what, cause))
              .summary());
    }

    private void fail(int id, String reason) {
      if (!reason.equals(failures.put(id, reason))) {
        LOG.warn(
            "{} is not live: {}", requireNonNull(sources.get(id)).source().qualifiedName(), reason);
      }
    }

    private MirroredTable source(AppliedTable table) {
      return requireNonNull(sources.get(table.id()));
    }
  }
}
