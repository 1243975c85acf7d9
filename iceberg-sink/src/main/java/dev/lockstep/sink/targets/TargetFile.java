package dev.lockstep.sink.targets;

import dev.lockstep.sink.row.TargetCursor;
import java.util.List;
import java.util.function.Consumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.ContentFileUtil;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** One data file of a target, with the positions in it that are deleted. */
public final class TargetFile {
  private final FileIO io;
  private final DataFile data;
  private final List<DeleteFile> deletes;
  private @Nullable RoaringBitmap dead;
  private boolean changed;

  TargetFile(FileIO io, DataFile data, List<DeleteFile> deletes) {
    this.io = io;
    this.data = data;
    this.deletes = deletes;
  }

  public DataFile data() {
    return data;
  }

  /** Visits the rows that are not deleted. */
  public void read(TargetCursor cursor, Consumer<TargetCursor> action) {
    cursor.read(io, data, dead(), action);
  }

  public void delete(int position) {
    dead().add(position);
    changed = true;
  }

  /** How many of its rows are deleted. Only delete files that another tool wrote need reading. */
  public long deadRows() {
    return dead == null && deletes.stream().allMatch(ContentFileUtil::isFileScoped)
        ? deletes.stream().mapToLong(DeleteFile::recordCount).sum()
        : dead().getLongCardinality();
  }

  boolean isChanged() {
    return changed;
  }

  List<DeleteFile> deletes() {
    return deletes;
  }

  RoaringBitmap dead() {
    if (dead == null) {
      dead = PositionDeletes.read(io, data, deletes);
    }
    return dead;
  }
}
