package dev.lockstep.mirror.schedule;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.mirror.config.BranchConfig;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.config.PortableConfig;
import dev.lockstep.postgres.connection.SourceConfig;
import dev.lockstep.postgres.slot.Slot;
import dev.lockstep.sink.lake.Lake;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The metrics of a mirror's branches. No job runs for a branch, so nothing else would report the
 * WAL that its slot keeps. It has a thread of its own, as a branch may be on another server, and
 * that may be down.
 */
public final class BranchWatch implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(BranchWatch.class);
  private static final Duration INTERVAL = Duration.ofSeconds(15);

  /** Each look is a call to the catalog, and most mirrors never have a branch. */
  private static final Duration INTERVAL_WITHOUT_BRANCHES = Duration.ofMinutes(1);

  /** A branch's slot, and its database if this process can resolve the URL. */
  private record Place(String slot, @Nullable SourceConfig database) {}

  private final Thread thread = Threads.daemon("lockstep-branches", this::watch);
  private final PortableConfig portable;
  private final MirrorConfig config;
  private volatile List<BranchOutline> branches = List.of();
  private volatile List<Slot> slots = List.of();
  private volatile int unavailable;
  private @Nullable Object stamp;
  private List<Place> places = List.of();

  public BranchWatch(PortableConfig portable, MirrorConfig config) {
    this.portable = portable;
    this.config = config;
  }

  public void start() {
    thread.start();
  }

  @Override
  public void close() {
    thread.interrupt();
  }

  public Map<String, LongSupplier> gauges() {
    Map<String, LongSupplier> gauges = new HashMap<>();
    gauges.put(
        "blocked_merges",
        () -> branches.stream().flatMap(branch -> branch.blockingMerge().stream()).count());
    gauges.put(
        "branch_retained_wal_bytes",
        () -> slots.stream().mapToLong(Slot::retainedBytes).max().orElse(0));
    gauges.put(
        "branch_wal_limit_percent",
        () ->
            slots.stream()
                .filter(slot -> slot.limitBytes() > 0)
                .mapToLong(slot -> 100 * slot.retainedBytes() / slot.limitBytes())
                .max()
                .orElse(0));
    gauges.put("branch_slots_unavailable", () -> unavailable);
    return gauges;
  }

  private void watch() {
    try {
      while (true) {
        try (Lake lake = Lake.open(config.lake())) {
          while (true) {
            look(lake);
            Thread.sleep((branches.isEmpty() ? INTERVAL_WITHOUT_BRANCHES : INTERVAL).toMillis());
          }
        } catch (RuntimeException e) {
          // The planner meets the same trouble, and reports it.
          LOG.debug("cannot read the branches", e);
        }
        Thread.sleep(INTERVAL.toMillis());
      }
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    }
  }

  private void look(Lake lake) {
    Object now = BranchOutline.stampOf(lake);
    if (!now.equals(stamp)) {
      branches = BranchOutline.allIn(lake);
      places = branches.stream().map(this::place).toList();
      stamp = now;
    }
    slots =
        places.stream()
            .flatMap(place -> read(place).stream())
            .filter(slot -> !slot.lost())
            .toList();
    unavailable = places.size() - slots.size();
  }

  private Place place(BranchOutline branch) {
    MirrorConfig beside =
        BranchConfig.of(portable, branch.name(), config.source().toString()).resolve();
    try {
      return new Place(
          beside.slotName(),
          BranchConfig.of(portable, branch.name(), branch.url()).resolve().source());
    } catch (LockstepException e) {
      LOG.debug("the job lacks a variable in the URL of the branch {}", branch.name(), e);
      return new Place(beside.slotName(), null);
    }
  }

  /** A slot on the source's own server can be read without the branch's password. */
  private Optional<Slot> read(Place place) {
    try {
      try (Connection source = config.source().connect()) {
        Optional<Slot> slot = Slot.read(source, place.slot());
        if (slot.isPresent() || place.database() == null) {
          return slot;
        }
      }
      try (Connection server = BranchConfig.connectBeside(place.database())) {
        return Slot.read(server, place.slot());
      }
    } catch (SQLException | LockstepException e) {
      LOG.debug("cannot read the slot {}", place.slot(), e);
      return Optional.empty();
    }
  }
}
