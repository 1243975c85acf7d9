package dev.lockstep.job.writer;

import dev.lockstep.core.runtime.Failpoint;
import dev.lockstep.job.flink.LakeOperator;
import dev.lockstep.mirror.capture.CaptureEvent;
import dev.lockstep.mirror.config.PortableConfig;
import dev.lockstep.sink.changelog.ChangelogWriter;
import dev.lockstep.sink.changelog.Chunk;
import dev.lockstep.sink.changelog.WrittenChanges;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.jspecify.annotations.Nullable;

/** Parses chunks into changelog files. While it is busy, the stream waits. */
public final class WriteOperator extends LakeOperator<CaptureEvent, CaptureEvent> {
  private static final long serialVersionUID = 1L;

  private transient @Nullable ChangelogWriter writer;
  private transient @Nullable ByteBuffer pieces;

  public WriteOperator(PortableConfig config) {
    super(config);
  }

  @Override
  protected void process(CaptureEvent event) {
    if (event instanceof CaptureEvent.Rows rows) {
      writer =
          writer == null ? new ChangelogWriter(lake(), config().selection().maskKey()) : writer;
      assemble(rows).ifPresent(writer::write);
    } else if (event instanceof CaptureEvent.Flush flush) {
      WrittenChanges written =
          writer == null
              ? new WrittenChanges(flush.batch(), List.of(), List.of())
              : writer.finish(flush.batch());
      Failpoint.CHANGES_WRITTEN.reach();
      output.collect(new StreamRecord<>(new CaptureEvent.Written(written)));
    }
  }

  private Optional<Chunk> assemble(CaptureEvent.Rows rows) {
    byte[] piece = rows.chunk().changes();
    if (pieces == null && rows.following() == 0) {
      return Optional.of(rows.chunk());
    }
    ByteBuffer whole =
        (pieces == null ? ByteBuffer.allocate(piece.length + rows.following()) : pieces).put(piece);
    pieces = whole.hasRemaining() ? whole : null;
    return whole.hasRemaining()
        ? Optional.empty()
        : Optional.of(new Chunk(rows.chunk().header(), whole.array()));
  }

  /** A bounded job stops in mid-batch, and the next one reads those changes again. */
  @Override
  public void finish() {
    if (writer != null) {
      writer.abandon();
    }
  }
}
