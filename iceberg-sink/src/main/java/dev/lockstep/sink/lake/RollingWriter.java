package dev.lockstep.sink.lake;

import dev.lockstep.core.runtime.MemoryBudget;
import dev.lockstep.core.runtime.RowLimit;
import dev.lockstep.sink.parquet.FileSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows as a series of Parquet files, within the memory budget. Iceberg's rolling writer goes
 * by the compressed size alone, which says nothing of the heap that long values take. Closing it
 * before it has finished deletes the files.
 */
public final class RollingWriter implements AutoCloseable {
  private static final int CHECK_SIZE_AFTER_ROWS = 1024;
  private static final int CHECK_SIZE_AFTER_BYTES = 256 << 10;
  private static final int CLAIM_SHARE_AFTER_BYTES = 4 << 20;
  private static final int SHORT_ROW_BYTES = 8 << 10;
  private static final long MOST_BOUNDS_BYTES = 32 << 20;

  /** When a file ends, and the size of its row groups while the process has memory to spare. */
  public record Sizes(long fileBytes, long fileRows, long rowGroupBytes) {}

  private final FileIO io;
  private final Schema schema;
  private final Sizes sizes;
  private final Function<String, OutputFile> fileWithLabel;
  private final Function<OutputFile, FileSettings> builder;
  private final MemoryBudget.Share share;
  private final List<DataFile> files = new ArrayList<>();
  private final List<String> unclaimed = new ArrayList<>();
  private @Nullable DataWriter<StructLike> open;
  private String nextLabel = "";
  private long rows;
  private long uncheckedBytes;
  private long givenBytes;
  private long boundsBytes;

  public RollingWriter(
      FileIO io,
      Schema schema,
      Sizes sizes,
      MemoryBudget.Share share,
      Function<String, OutputFile> fileWithLabel,
      Function<OutputFile, FileSettings> builder) {
    this.io = io;
    this.schema = schema;
    this.sizes = sizes;
    this.share = share;
    this.fileWithLabel = fileWithLabel;
    this.builder = builder;
  }

  public void write(StructLike row) {
    long weight = LargeRows.weight(row);
    if (weight > RowLimit.LARGE_BYTES) {
      RowLimit.handle(weight, () -> writeAlone(row, weight));
      return;
    }
    if (open == null) {
      open = newFile(nextLabel).open();
    }
    open.write(row);
    rows++;
    uncheckedBytes += weight;
    if (weight > SHORT_ROW_BYTES) {
      boundsBytes += LargeRows.keptAsBounds(row);
    }
    if (rows % CHECK_SIZE_AFTER_ROWS != 0 && uncheckedBytes < CHECK_SIZE_AFTER_BYTES) {
      return;
    }
    givenBytes += uncheckedBytes;
    uncheckedBytes = 0;
    if (givenBytes >= CLAIM_SHARE_AFTER_BYTES) {
      share.claim();
    }
    if (boundsBytes > Math.min(MOST_BOUNDS_BYTES, share.bytes() / 2)) {
      endFile();
      // The next file will likely end for the same reason, and merging it would only repeat that.
      nextLabel = LargeRows.LABEL;
    } else if (rows >= sizes.fileRows() || open.length() >= sizes.fileBytes()) {
      endFile();
    }
  }

  /** Makes the next row start a file. */
  public void endFile() {
    DataWriter<StructLike> ending = open;
    open = null;
    nextLabel = "";
    rows = 0;
    boundsBytes = 0;
    if (ending != null) {
      files.add(ParquetFiles.finish(ending));
    }
  }

  public List<DataFile> finish() {
    endFile();
    unclaimed.clear();
    return List.copyOf(files);
  }

  @Override
  public void close() {
    try (share) {
      endFile();
    } finally {
      unclaimed.forEach(io::deleteFile);
    }
  }

  private void writeAlone(StructLike row, long weight) {
    FileSettings file = newFile(LargeRows.label(weight)).withLargeValues();
    // To cut a value down to a bound, Iceberg first decodes all of it, into several more copies.
    for (int i = 0; i < schema.columns().size(); i++) {
      if (LargeRows.weight(row.get(i, Object.class)) > SHORT_ROW_BYTES) {
        for (String name :
            TypeUtil.indexByName(Types.StructType.of(schema.columns().get(i))).keySet()) {
          file.withoutBounds(name);
        }
      }
    }
    DataWriter<StructLike> alone = file.open();
    alone.write(row);
    files.add(ParquetFiles.finish(alone));
  }

  private FileSettings newFile(String label) {
    OutputFile file = fileWithLabel.apply(label);
    unclaimed.add(file.location());
    long rowGroupBytes = Math.min(sizes.rowGroupBytes(), share.bytes() / 2);
    return builder.apply(file).withRowGroupsOf(rowGroupBytes);
  }
}
