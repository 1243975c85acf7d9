package dev.lockstep.mirror.schedule;

import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.ChangelogTotals;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.NameLimits;
import dev.lockstep.core.state.Past;
import dev.lockstep.core.state.RuleMemory;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.state.StreamBasis;
import dev.lockstep.core.state.TableRules;
import dev.lockstep.core.state.TableState;
import dev.lockstep.sink.lake.Watermarks;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** States of a lake, with only what the scheduler looks at. */
final class Lakes {
  private Lakes() {}

  /** A live table whose last DDL was in this batch. */
  static MirroredTable table(int id, String name, long epoch) {
    return new MirroredTable(
        id,
        new LakeName("public", name),
        null,
        null,
        Shape.NONE,
        Set.of(),
        List.of(),
        epoch,
        new TableState.Streaming(),
        TableRules.NONE,
        Past.NONE,
        Map.of());
  }

  /** A batch with a change in each of these tables. */
  static Batch batch(long number, MirroredTable... tables) {
    Map<Integer, ChangelogTotals> totals = new HashMap<>();
    for (MirroredTable table : tables) {
      totals.put(table.id(), ChangelogTotals.NONE.plus(number, number, false));
    }
    Boundary end =
        new Boundary(
            number,
            0,
            null,
            number,
            null,
            9,
            List.of(tables),
            0,
            StreamBasis.NONE,
            RuleMemory.NONE,
            NameLimits.NONE);
    return new Batch(end, Instant.EPOCH, totals, Map.of(), List.of());
  }

  /** A table's target at a batch, in a snapshot whose id is that batch's number. */
  static AppliedTable applied(Batch batch, MirroredTable table) {
    return new AppliedTable(
        table.id(),
        table.name(),
        batch.mark(table),
        0,
        batch.number(),
        table.shape(),
        null,
        List.of(),
        table.traits());
  }

  static Watermarks.Published published(Batch batch) {
    Map<Integer, List<Watermarks.Watermark>> rows = new HashMap<>();
    for (MirroredTable table : batch.end().tables()) {
      rows.put(
          table.id(),
          List.of(new Watermarks.Watermark(table.id(), batch.mark(table), Instant.EPOCH, null)));
    }
    return new Watermarks.Published(batch.number(), rows);
  }
}
