package dev.lockstep.sink.parquet;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.parquet.InternalWriter;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.parquet.Parquet;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/**
 * How one file is to be written, in Iceberg's table properties. A table that asks for more than
 * {@link FileEncoder} does, such as bloom filters or another codec, gets Iceberg's slower writer.
 */
public final class FileSettings {
  /** Small row groups bound what an open writer or reader holds, and let lookups skip more. */
  public static final int ROW_GROUP_BYTES = 16 << 20;

  private static final Pattern FOR_PARQUET = Pattern.compile("(write\\.)?parquet\\..*");
  private static final Pattern UNDERSTOOD =
      Pattern.compile("write\\.parquet\\.(compression-(codec|level)|row-group-size-bytes)");
  private static final String DEFAULT_LEVEL = "1";

  /** Sizes are checked every few rows, as long rows may follow short ones without warning. */
  private static final Map<String, String> ICEBERG_DEFAULTS =
      Map.of(
          "parquet.compression.codec.zstd.level",
          DEFAULT_LEVEL,
          TableProperties.PARQUET_DICT_SIZE_BYTES,
          Integer.toString(256 << 10),
          TableProperties.PARQUET_ROW_GROUP_CHECK_MIN_RECORD_COUNT,
          "1",
          TableProperties.PARQUET_ROW_GROUP_CHECK_MAX_RECORD_COUNT,
          "16");

  private final OutputFile file;
  private final Schema schema;
  private final Map<String, String> properties = new HashMap<>();
  private final Map<String, String> metadata = new HashMap<>();
  private final Set<String> withoutBounds = new HashSet<>();
  private final Set<String> withoutDictionary = new HashSet<>();
  private MetricsConfig metrics = MetricsConfig.getDefault();
  private PartitionSpec spec = PartitionSpec.unpartitioned();
  private @Nullable StructLike partition;
  private SortOrder order = SortOrder.unsorted();
  private Set<Integer> indexedKey = Set.of();
  private boolean holdsLargeValues;

  public FileSettings(OutputFile file, Schema schema) {
    this.file = file;
    this.schema = schema;
    properties.put(TableProperties.PARQUET_COMPRESSION, "zstd");
    withRowGroupsOf(ROW_GROUP_BYTES);
  }

  public FileSettings withProperties(Map<String, String> more) {
    properties.putAll(more);
    return this;
  }

  public FileSettings withRowGroupsOf(long bytes) {
    return withProperties(
        Map.of(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, Long.toString(bytes)));
  }

  public FileSettings withMetadata(String key, String value) {
    metadata.put(key, value);
    return this;
  }

  public FileSettings withMetrics(MetricsConfig config) {
    metrics = config;
    return this;
  }

  public FileSettings withLayout(
      PartitionSpec newSpec, @Nullable StructLike newPartition, SortOrder newOrder) {
    spec = newSpec;
    partition = newPartition;
    order = newOrder;
    return this;
  }

  public FileSettings withoutBounds(String column) {
    withoutBounds.add(column);
    return this;
  }

  public FileSettings withoutDictionary(String column) {
    withoutDictionary.add(column);
    return this;
  }

  /**
   * @param fields top-level integers, dates, text or bytes; none for no {@link KeyIndex}
   */
  public FileSettings withKeyIndex(Set<Integer> fields) {
    indexedKey = fields;
    return this;
  }

  /**
   * For values of which the heap holds only a few copies. Iceberg's writer can be kept from making
   * more.
   */
  public FileSettings withLargeValues() {
    holdsLargeValues = true;
    return this;
  }

  public DataWriter<StructLike> open() {
    boolean plain =
        !holdsLargeValues
            && "zstd".equalsIgnoreCase(properties.get(TableProperties.PARQUET_COMPRESSION))
            && properties.keySet().stream()
                .filter(FOR_PARQUET.asMatchPredicate())
                .allMatch(UNDERSTOOD.asMatchPredicate());
    return plain
        ? new DataWriter<>(
            new FileEncoder(this),
            FileFormat.PARQUET,
            file.location(),
            spec,
            partition,
            null,
            order)
        : openIcebergs();
  }

  private DataWriter<StructLike> openIcebergs() {
    Parquet.DataWriteBuilder builder =
        NoHadoopDefaults.during(() -> Parquet.writeData(file))
            .schema(schema)
            .setAll(ICEBERG_DEFAULTS)
            .setAll(properties)
            .metricsConfig(metrics)
            .withSpec(spec)
            .withPartition(partition)
            .withSortOrder(order)
            .createWriterFunc(
                (MessageType type) ->
                    new UncopiedValues(InternalWriter.createWriter(schema, type)));
    metadata.forEach(builder::meta);
    withoutBounds.forEach(
        name -> builder.set(TableProperties.PARQUET_COLUMN_STATS_ENABLED_PREFIX + name, "false"));
    withoutDictionary.forEach(
        name ->
            builder.set(
                TableProperties.PARQUET_DICT_ENCODING_ENABLED_COLUMN_PREFIX + name, "false"));
    try {
      return builder.build();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  OutputFile file() {
    return file;
  }

  Set<Integer> indexedKey() {
    return indexedKey;
  }

  Schema schema() {
    return schema;
  }

  MetricsConfig metrics() {
    return metrics;
  }

  Map<String, String> metadata() {
    Map<String, String> all = new HashMap<>(metadata);
    all.put("iceberg.schema", SchemaParser.toJson(schema));
    return all;
  }

  int level() {
    return Integer.parseInt(
        properties.getOrDefault(TableProperties.PARQUET_COMPRESSION_LEVEL, DEFAULT_LEVEL));
  }

  long rowGroupBytes() {
    return Long.parseLong(properties.get(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES));
  }

  boolean hasBounds(String column) {
    return !withoutBounds.contains(column);
  }

  boolean triesDictionary(String column) {
    return !withoutDictionary.contains(column);
  }
}
