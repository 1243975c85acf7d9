package dev.lockstep.sink.copy;

import dev.lockstep.core.json.StoredDocument;
import dev.lockstep.core.state.CopyRequest;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How far the running copy of a table has come. It is advisory, and kept in the lake so that {@code
 * status} can show it from anywhere.
 *
 * @param generation that of the request being served
 * @param pagesDone estimated, of {@code pages}
 * @param waitingFor what holds the copy up, if anything
 */
@StoredDocument(name = "progress")
public record CopyProgress(
    long generation, long rows, long pagesDone, long pages, @Nullable String waitingFor) {

  public static Documents<CopyProgress> in(Lake lake) {
    return new Documents<>(lake, "progress", CopyProgress.class);
  }

  public static CopyProgress waiting(long generation, String obstacle) {
    return new CopyProgress(generation, 0, 0, 0, obstacle);
  }

  /** The progress of the copy that this table awaits, if it has begun. */
  public static Optional<CopyProgress> of(Lake lake, MirroredTable table) {
    CopyRequest request = table.awaited();
    return request == null
        ? Optional.empty()
        : in(lake)
            .get(table.id())
            .filter(progress -> progress.generation() == request.generation());
  }

  public double fraction() {
    return pages == 0 ? 0 : Math.min(1, (double) pagesDone / pages);
  }
}
