package dev.lockstep.sink.copy;

import dev.lockstep.core.json.StoredDocument;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.part.FileRef;
import java.util.List;

/**
 * Pages of a leaf that have been read. Rows that were read by their keys have no pages.
 *
 * @param last whether it had no upper end
 */
@StoredDocument(name = "copied-range")
public record CopiedRange(long leaf, long from, long pages, boolean last, List<FileRef> files) {
  public static Documents<CopiedRange> in(Lake lake) {
    return new Documents<>(lake, PartialCopy.KIND, CopiedRange.class);
  }

  public long rows() {
    return files.stream().mapToLong(FileRef::rows).sum();
  }
}
