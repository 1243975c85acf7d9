package dev.lockstep.mirror.verify;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.rules.FollowedConfig;
import dev.lockstep.postgres.slot.Slot;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.targets.DivergedException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntPredicate;
import org.apache.iceberg.exceptions.NotFoundException;

/**
 * Compares tables of a mirror with their source.
 *
 * <p>PostgreSQL cannot read a table as of a past commit, and the lake never stands exactly where a
 * new snapshot does. So the lake is brought to the snapshot: the target is noted first, the
 * snapshot taken next, and once the changelog has caught up, the changes that the snapshot saw are
 * laid over the noted target.
 */
public final class Verifier {
  private static final int ATTEMPTS = 5;

  /** Catching up may take a job's start, so tables share it, as far as their files stay small. */
  private static final long ROWS_PER_CATCH_UP = 10_000_000;

  private static final int TABLES_PER_CATCH_UP = 500;

  private final Function<IntPredicate, Batch> catchUp;
  private final MirrorConfig config;
  private final int examples;
  private final Consumer<Verdict> verdicts;
  private final Set<Integer> judged = new HashSet<>();
  private final Map<Integer, String> obstacles = new HashMap<>();

  /**
   * @param catchUp brings the lake up to the present for the tables with these ids
   * @param examples how many differing keys to name for each table
   * @param verdicts takes one for each table, as soon as it is known
   */
  public Verifier(
      MirrorConfig config,
      Function<IntPredicate, Batch> catchUp,
      int examples,
      Consumer<Verdict> verdicts) {
    this.catchUp = catchUp;
    this.config = config;
    this.examples = examples;
    this.verdicts = verdicts;
  }

  /** Compares the tables with these ids, also those that the mirror learns of meanwhile. */
  public void verify(IntPredicate wanted) {
    try (Lake lake = Lake.open(config.lake());
        SourceRows source = new SourceRows(config)) {
      refuseUnlessLakeCanCatchUp(lake);
      for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        compare(lake, source, wanted);
        if (pending(lake, wanted).isEmpty()) {
          return;
        }
      }
      for (MirroredTable table : pending(lake, wanted)) {
        verdicts.accept(
            new Verdict.Skipped(
                table.source().qualifiedName(), obstacles.getOrDefault(table.id(), "it is new")));
      }
    }
  }

  /** Says so before any table is read, which can take hours. */
  private void refuseUnlessLakeCanCatchUp(Lake lake) {
    try (Connection source = config.source().connect()) {
      // Catching up would make a new slot, and leave it with nobody reading it.
      if (Slot.read(source, config.slotName()).filter(slot -> !slot.lost()).isEmpty()) {
        throw LockstepException.refused(
            "the slot " + config.slotName() + " is gone, so the lake cannot catch up",
            "run `lockstep sync` first");
      }
      if (!Slot.isHeld(source, config.slotName())) {
        FollowedConfig.require(config, lake);
      }
    } catch (SQLException e) {
      throw Queries.failure("cannot inspect " + config.source(), e);
    }
  }

  private List<MirroredTable> pending(Lake lake, IntPredicate wanted) {
    return lake.batches().latest().orElseThrow().end().tables().stream()
        .filter(table -> !table.isGone() && wanted.test(table.id()) && !judged.contains(table.id()))
        .sorted(Comparator.comparing(table -> table.source().qualifiedName()))
        .toList();
  }

  private void compare(Lake lake, SourceRows source, IntPredicate wanted) {
    List<Comparison> open = new ArrayList<>();
    try {
      for (MirroredTable table : pending(lake, wanted)) {
        if (open.size() == TABLES_PER_CATCH_UP
            || open.stream().mapToLong(Comparison::rows).sum() > ROWS_PER_CATCH_UP) {
          finish(open, wanted);
        }
        attempt(table, () -> open.add(Comparison.begin(lake, source, table.id())));
      }
      finish(open, wanted);
    } finally {
      open.forEach(Comparison::close);
    }
  }

  private void finish(List<Comparison> open, IntPredicate wanted) {
    Batch batch = catchUp.apply(wanted);
    for (Comparison comparison : open) {
      attempt(
          comparison.table(), () -> judge(comparison.table(), comparison.finish(batch, examples)));
      comparison.close();
    }
    open.clear();
  }

  private void attempt(MirroredTable table, Runnable step) {
    try {
      step.run();
    } catch (Unsettled e) {
      obstacles.put(table.id(), String.valueOf(e.getMessage()));
    } catch (LockstepException e) {
      if (e.kind() != LockstepException.Kind.REFUSED) {
        throw e;
      }
      judge(table, new Verdict.Skipped(table.source().qualifiedName(), e.summary()));
    } catch (NotFoundException | DivergedException e) {
      obstacles.put(table.id(), "its target cannot be read: " + e.getMessage());
    }
  }

  private void judge(MirroredTable table, Verdict verdict) {
    judged.add(table.id());
    verdicts.accept(verdict);
  }
}
