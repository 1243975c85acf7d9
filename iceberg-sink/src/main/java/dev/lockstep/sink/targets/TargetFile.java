package dev.lockstep.sink.targets;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.core.value.Cells;
import dev.lockstep.sink.part.FileRef;
import dev.lockstep.sink.part.Positions;
import dev.lockstep.sink.row.KeySearch;
import dev.lockstep.sink.row.TargetCursor;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.ContentFileUtil;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** One data file of a target, with the positions in it that are deleted. */
public final class TargetFile {
  /** Files that are not committed yet come last. */
  public static final Comparator<TargetFile> OLDEST_FIRST =
      Comparator.comparingLong(
          file -> requireNonNullElse(file.data().dataSequenceNumber(), Long.MAX_VALUE));

  private final FileIO io;
  private final DataFile data;
  private final List<DeleteFile> deletes;
  private final RoaringBitmap newlyDead = new RoaringBitmap();
  private @Nullable RoaringBitmap storedDead;
  private boolean restated;

  /**
   * A target's file as it travels in a part.
   *
   * @param deletes the delete files that have yet to be read
   * @param dead the positions that are deleted besides
   */
  public record Ref(FileRef data, List<PositionDeletes.Ref> deletes, ByteBuffer dead) {
    /** Visits the rows that are not deleted. */
    public void read(FileIO io, TargetCursor cursor, Consumer<TargetCursor> action) {
      cursor.read(io, data.open(), allDead(io), action);
    }

    /** The keys of some rows, by position, but for the rows that are deleted. */
    public Map<Integer, Cells> keys(FileIO io, KeySearch search, RoaringBitmap positions) {
      return positions.isEmpty()
          ? Map.of()
          : search.read(io, data.open(), RoaringBitmap.andNot(positions, allDead(io)));
    }

    RoaringBitmap allDead(FileIO io) {
      RoaringBitmap all = PositionDeletes.read(io, data.location(), deletes);
      all.or(Positions.decode(dead));
      return all;
    }
  }

  TargetFile(FileIO io, DataFile data, List<DeleteFile> deletes) {
    this.io = io;
    this.data = data;
    this.deletes = deletes;
  }

  public DataFile data() {
    return data;
  }

  /** The file as it is now, with the statistics of only these fields. */
  public Ref ref(List<Integer> fields) {
    FileRef file = FileRef.toRead(data, fields);
    return storedDead == null
        ? new Ref(file, deleteRefs(), Positions.encode(newlyDead))
        : new Ref(file, List.of(), Positions.encode(dead()));
  }

  /** Visits the rows that are not deleted. */
  public void read(TargetCursor cursor, Consumer<TargetCursor> action) {
    cursor.read(io, data, dead(), action);
  }

  /** Deletes a row that is not deleted yet. */
  public void delete(int position) {
    newlyDead.add(position);
  }

  /** Deletes rows that are not deleted yet. */
  public void delete(RoaringBitmap positions) {
    newlyDead.or(positions);
  }

  /** How many of its rows are deleted. Only delete files that another tool wrote need reading. */
  public long deadRows() {
    // Several delete files may name the same row.
    if (deletes.size() > 1 || !deletes.stream().allMatch(ContentFileUtil::isFileScoped)) {
      return dead().getLongCardinality();
    }
    return deletes.stream().mapToLong(DeleteFile::recordCount).sum()
        + newlyDead.getLongCardinality();
  }

  /** Has its delete files replaced by one of the kind that the target takes now. */
  public void restateDeletes() {
    restated = true;
  }

  /** Whether a delete file of an earlier commit names it. */
  public boolean hasDeleteFiles() {
    return !deletes.isEmpty();
  }

  boolean isChanged() {
    return restated || !newlyDead.isEmpty();
  }

  List<DeleteFile> deletes() {
    return deletes;
  }

  private RoaringBitmap dead() {
    if (storedDead == null) {
      storedDead = PositionDeletes.read(io, data.location(), deleteRefs());
    }
    return RoaringBitmap.or(storedDead, newlyDead);
  }

  private List<PositionDeletes.Ref> deleteRefs() {
    return deletes.stream().map(PositionDeletes.Ref::of).toList();
  }
}
