package dev.lockstep.sink.parquet;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.parquet.ParquetUtil;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows as one file, a row group at a time. As with Iceberg's writer, no rows make no file.
 */
final class FileEncoder implements FileAppender<StructLike> {
  /** Long rows may follow short ones without warning. */
  private static final int MOST_UNCHECKED_ROWS = 16;

  private final FileSettings settings;
  private final MessageType type;
  private final RowEncoder rows;
  private final long groupBytes;
  private final KeyHashes keys;
  private RowGroupEncoder group;
  private @Nullable PositionOutputStream out;
  private long count;
  private int checkAtRow = 1;
  private @Nullable ParquetFileWriter file;
  private long length;
  private boolean closed;

  FileEncoder(FileSettings settings) {
    this.settings = settings;
    this.type = ParquetSchemaUtil.convert(settings.schema(), "table");
    this.rows = new RowEncoder(settings.schema(), type);
    this.keys = new KeyHashes(settings.indexedKey());
    this.groupBytes = settings.rowGroupBytes();
    this.group = new RowGroupEncoder(type, settings, keys);
    rows.writeTo(group);
  }

  @Override
  public void add(StructLike row) {
    rows.write(row);
    group.endRecord();
    if (group.rows() >= checkAtRow) {
      checkSize();
    }
  }

  private void checkSize() {
    long bytes = group.getBufferedSize();
    if (bytes < groupBytes) {
      long fittingRows = (groupBytes - bytes) / (bytes / group.rows() + 1);
      checkAtRow = group.rows() + (int) Math.min(MOST_UNCHECKED_ROWS, fittingRows + 1);
      return;
    }
    // Pages that have yet to be compressed may hold little but nulls.
    group.flush();
    if (group.getBufferedSize() >= groupBytes / 2) {
      try {
        writeGroup();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      group = new RowGroupEncoder(type, settings, keys);
      rows.writeTo(group);
      checkAtRow = 1;
    }
  }

  @Override
  public long length() {
    return closed ? length : length + group.getBufferedSize();
  }

  @Override
  public void close() throws IOException {
    if (closed) {
      return;
    }
    closed = true;
    if (group.rows() > 0) {
      writeGroup();
    }
    if (file != null) {
      Map<String, String> footer = settings.metadata();
      footer.putAll(keys.write(count, requireNonNull(out)));
      file.end(footer);
      length = file.getPos();
    }
  }

  @Override
  public Metrics metrics() {
    return file == null
        ? new Metrics(0L, null, null, null, null)
        : ParquetUtil.footerMetrics(file.getFooter(), rows.metrics(), modesByStoredName());
  }

  @Override
  public List<Long> splitOffsets() {
    return file == null ? List.of() : ParquetUtil.getSplitOffsets(file.getFooter());
  }

  /** A footer's columns are looked up by their names there, such as {@code e_x2Dmail}. */
  private MetricsConfig modesByStoredName() {
    Schema stored = ParquetSchemaUtil.convert(type);
    Map<String, String> modes = new HashMap<>();
    settings
        .schema()
        .idToName()
        .forEach(
            (id, name) ->
                modes.put(
                    TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX + stored.findColumnName(id),
                    settings.metrics().columnMode(name).toString()));
    return MetricsConfig.from(modes, stored, null);
  }

  private void writeGroup() throws IOException {
    if (file == null) {
      out = settings.file().create();
      file =
          new ParquetFileWriter(
              new ParquetStreams.Output(out),
              type,
              ParquetFileWriter.Mode.CREATE,
              groupBytes,
              0,
              ParquetProperties.DEFAULT_COLUMN_INDEX_TRUNCATE_LENGTH,
              ParquetProperties.DEFAULT_STATISTICS_TRUNCATE_LENGTH,
              true);
      file.start();
    }
    count += group.rows();
    group.writeTo(file);
    length = file.getPos();
  }
}
