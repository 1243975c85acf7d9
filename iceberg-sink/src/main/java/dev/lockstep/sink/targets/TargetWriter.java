package dev.lockstep.sink.targets;

import dev.lockstep.core.runtime.MemoryBudget;
import dev.lockstep.core.runtime.RowLimit;
import dev.lockstep.core.value.Values;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.LargeRows;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.RollingWriter;
import dev.lockstep.sink.lake.TableFolder;
import dev.lockstep.sink.parquet.FileSettings;
import dev.lockstep.sink.parquet.KeyIndex;
import dev.lockstep.sink.parquet.Row;
import dev.lockstep.sink.part.Scratch;
import dev.lockstep.sink.row.TargetRows;
import dev.lockstep.sink.spill.Sorter;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.SortOrderComparators;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.iceberg.util.SortOrderUtil;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows as data files of a target, one file at a time, so that memory stays bounded. Closing
 * it before it has finished deletes them.
 */
public final class TargetWriter implements AutoCloseable {
  /**
   * Marks the file of a copy's large range. A table has few of those, unless they are large anyway,
   * and merging them would write the whole table a second time.
   */
  public static final String RANGE_LABEL = "range-";

  private static final long DEFAULT_FILE_BYTES = 128 << 20;

  private final TargetRows rows;
  private final Map<String, String> properties;
  private final PartitionSpec spec;
  private final SortOrder order;
  private final RollingWriter files;
  private final @Nullable Sorter<StructLike> sorter;
  private final PartitionKey key;
  private final Comparator<StructLike> partitions;
  private @Nullable PartitionKey partition;

  TargetWriter(
      FileIO io,
      Scratch folder,
      TargetRows rows,
      Map<String, String> properties,
      PartitionSpec spec,
      SortOrder order,
      long sortBytes) {
    this.rows = rows;
    this.properties = properties;
    this.spec = spec;
    this.order = order;
    this.key = new PartitionKey(spec, rows.schema());
    this.partitions = Comparators.forType(spec.partitionType());
    long rowGroupBytes =
        PropertyUtil.propertyAsLong(
            properties, TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, FileSettings.ROW_GROUP_BYTES);
    this.files =
        new RollingWriter(
            io,
            rows.schema(),
            new RollingWriter.Sizes(
                fileBytes(properties),
                rows.indexedKey().isEmpty() ? Integer.MAX_VALUE / 2 : KeyIndex.MOST_ROWS,
                rowGroupBytes),
            MemoryBudget.PROCESS.share(),
            label -> folder.table().newFile(io, label + folder.label(), "parquet"),
            this::builder);
    this.sorter =
        spec.isUnpartitioned() && order.isUnsorted()
            ? null
            : new Sorter<>(
                SortOrderComparators.forSchema(
                    rows.schema(), SortOrderUtil.buildSortOrder(rows.schema(), spec, order)),
                new RowFormat(rows.schema()),
                sortBytes);
  }

  /** Whether a file was ended on purpose, so that writing its rows again would only repeat it. */
  public static boolean isFull(Table table, DataFile file) {
    // A writer knows a file's size only before the last of its rows are compressed.
    return file.fileSizeInBytes() >= fileBytes(table.properties()) / 4
        || file.recordCount() >= KeyIndex.MOST_ROWS
        || LargeRows.isIn(file)
        || TableFolder.hasLabel(file.location(), RANGE_LABEL);
  }

  private static long fileBytes(Map<String, String> properties) {
    return PropertyUtil.propertyAsLong(
        properties, TableProperties.WRITE_TARGET_FILE_SIZE_BYTES, DEFAULT_FILE_BYTES);
  }

  public void write(Values values) {
    Row row = rows.of(values);
    if (sorter == null) {
      files.write(row);
    } else if (LargeRows.weight(row) > RowLimit.LARGE_BYTES) {
      // It gets a file to itself, so it has no place in any order.
      writeInPartition(row);
    } else {
      sorter.add(row);
    }
  }

  public List<DataFile> finish() {
    if (sorter != null) {
      ParquetFiles.forEach(sorter.sorted(), this::writeInPartition);
    }
    return files.finish();
  }

  @Override
  public void close() {
    try (files) {
      if (sorter != null) {
        sorter.close();
      }
    }
  }

  private void writeInPartition(StructLike row) {
    key.partition(row);
    if (partition == null || partitions.compare(key, partition) != 0) {
      files.endFile();
      partition = key.copy();
    }
    files.write(row);
  }

  private FileSettings builder(OutputFile file) {
    return new FileSettings(file, rows.schema())
        .withProperties(properties)
        .withKeyIndex(rows.indexedKey())
        .withLayout(spec, spec.isUnpartitioned() ? null : partition, order)
        .withMetrics(statistics());
  }

  /** However wide the table, {@code _leaf} keeps its bounds: they tell a partition's files. */
  private MetricsConfig statistics() {
    Map<String, String> modes = new HashMap<>(properties);
    if (rows.schema().findField(ChangelogSchema.LEAF.fieldId()) != null) {
      modes.put(
          TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX + ChangelogSchema.LEAF.name(), "full");
    }
    return MetricsConfig.from(modes, rows.schema(), order);
  }
}
