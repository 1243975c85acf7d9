package dev.lockstep.sink.targets;

import static java.util.Objects.requireNonNull;

import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.Row;
import java.util.List;
import org.apache.avro.util.Utf8;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.ContentFileUtil;
import org.roaringbitmap.IntIterator;
import org.roaringbitmap.RoaringBitmap;

/** Position delete files, as bitmaps. */
final class PositionDeletes {
  private static final Schema SCHEMA =
      new Schema(MetadataColumns.DELETE_FILE_PATH, MetadataColumns.DELETE_FILE_POS);

  private PositionDeletes() {}

  static RoaringBitmap read(FileIO io, DataFile data, List<DeleteFile> deletes) {
    RoaringBitmap dead = new RoaringBitmap();
    for (DeleteFile file : deletes) {
      if (file.content() != FileContent.POSITION_DELETES || file.format() != FileFormat.PARQUET) {
        throw new DivergedException("another tool deleted rows from its target");
      }
      boolean onlyThisFile = ContentFileUtil.isFileScoped(file);
      ParquetFiles.read(
          io,
          file,
          onlyThisFile ? new Schema(MetadataColumns.DELETE_FILE_POS) : SCHEMA,
          row -> {
            if (onlyThisFile || data.location().equals(row.get(0, String.class))) {
              dead.add(Math.toIntExact(row.get(row.size() - 1, Long.class)));
            }
          });
    }
    return dead;
  }

  static DeleteFile write(Table table, DataFile data, RoaringBitmap dead) {
    PartitionSpec spec = requireNonNull(table.specs().get(data.specId()));
    DataWriter<StructLike> writer =
        ParquetFiles.open(
            ParquetFiles.writer(ParquetFiles.newFile(table.io(), table.location()), SCHEMA)
                .meta("delete-type", "position")
                .metricsConfig(MetricsConfig.forPositionDelete()));
    Row row = Row.of(new Utf8(data.location()), 0L);
    for (IntIterator positions = dead.getIntIterator(); positions.hasNext(); ) {
      row.set(1, (long) positions.next());
      writer.write(row);
    }
    DataFile written = ParquetFiles.finish(writer);
    return FileMetadata.deleteFileBuilder(spec)
        .ofPositionDeletes()
        .withFormat(FileFormat.PARQUET)
        .withPath(written.location())
        .withPartition(data.partition())
        .withFileSizeInBytes(written.fileSizeInBytes())
        .withMetrics(
            new Metrics(
                written.recordCount(),
                written.columnSizes(),
                written.valueCounts(),
                written.nullValueCounts(),
                null,
                written.lowerBounds(),
                written.upperBounds()))
        .withReferencedDataFile(data.location())
        .build();
  }
}
