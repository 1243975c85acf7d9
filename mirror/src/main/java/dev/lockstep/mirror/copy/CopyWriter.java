package dev.lockstep.mirror.copy;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.selection.TableLayout;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.value.Cells;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.task.TaskContext;
import dev.lockstep.postgres.copy.Range;
import dev.lockstep.sink.copy.CopiedRange;
import dev.lockstep.sink.lake.TableFolder;
import dev.lockstep.sink.lake.TargetSchema;
import dev.lockstep.sink.part.Limits;
import dev.lockstep.sink.part.Scratch;
import dev.lockstep.sink.row.TargetRows;
import dev.lockstep.sink.targets.Layouts;
import dev.lockstep.sink.targets.TargetOutput;
import dev.lockstep.sink.targets.TargetWriter;
import dev.lockstep.sink.targets.Targets;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;

/** Writes the rows of one range. Closing it before it has finished deletes its files. */
final class CopyWriter implements AutoCloseable {
  private final Range range;
  private final TargetOutput output;
  private final TargetWriter writer;

  CopyWriter(
      MirrorConfig config,
      MirroredTable table,
      Table target,
      TargetOutput.Layout layout,
      Range range,
      long weight) {
    this.range = range;
    boolean isLarge =
        range.pages() * weight >= ParallelRead.PAGES_WORTH_A_RANGE
            && layout.parsedSpec().isUnpartitioned();
    Map<String, String> properties = new HashMap<>(TargetOutput.writing(target.properties()));
    properties.putAll(configured(config, table).properties());
    output =
        new TargetOutput(
            new Scratch(TableFolder.of(target), isLarge ? TargetWriter.RANGE_LABEL : ""),
            properties,
            layout,
            Limits.USUAL.bufferBytes());
    writer = output.open(target.io(), new TargetRows(table.shape(), table.shape().current()));
  }

  /** The target that a table's copy is for. It is created before the first file is written. */
  static Table target(TaskContext context, MirroredTable table) {
    return new Targets(context.lake()).openForCopy(table, configured(context.config(), table));
  }

  /** The partitions and the order that the config gives a table's files. */
  static TargetOutput.Layout layout(MirrorConfig config, MirroredTable table) {
    Schema schema = TargetSchema.of(table.shape(), table.shape().current());
    return Layouts.planned("the copy of " + table.name(), schema, configured(config, table));
  }

  private static TableLayout configured(MirrorConfig config, MirroredTable table) {
    return config.selection().layout(table.source().schema(), table.source().name());
  }

  void write(Cells row) {
    // Reading from a socket takes no notice of a task's cancellation.
    Threads.throwIfInterrupted();
    row.setLeaf(range.leaf());
    writer.write(row);
  }

  CopiedRange finish() {
    return new CopiedRange(
        range.leaf(), range.from(), range.pages(), range.last(), output.finish(writer).files());
  }

  @Override
  public void close() {
    writer.close();
  }
}
