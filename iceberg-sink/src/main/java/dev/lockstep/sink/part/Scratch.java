package dev.lockstep.sink.part;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.sink.lake.TableFolder;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;

/**
 * Files by which parts pass data to each other. They lie in the table's folder, where the sweep for
 * orphans finds those that a crash leaves.
 *
 * @param label is in the name of every file of one apply or compaction
 */
public record Scratch(TableFolder table, String label) {

  public OutputFile newFile(FileIO io) {
    return table.newFile(io, label, "tmp");
  }

  /** Explains a failure to read one. Its loss is no damage to the table, so it costs no copy. */
  public static RuntimeException unreadable(String location, Exception cause) {
    boolean lost = cause instanceof NotFoundException;
    return LockstepException.external(
        "cannot read the temporary file " + location,
        "the work will be done again",
        lost ? null : cause);
  }
}
