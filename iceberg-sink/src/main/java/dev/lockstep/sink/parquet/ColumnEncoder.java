package dev.lockstep.sink.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Arrays;
import org.apache.avro.util.Utf8;
import org.apache.iceberg.types.Type;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageWriter;
import org.apache.parquet.column.statistics.SizeStatistics;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.column.statistics.geospatial.GeospatialStatistics;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** Collects the values of one column in their plain form, and makes pages of them. */
final class ColumnEncoder implements ColumnWriter {
  private final ColumnDescriptor column;
  private final PrimitiveType type;
  private final int highestDefinition;
  private final boolean hasBounds;
  private final boolean hasLengths;
  private final PageWriter pages;
  private final @Nullable ValueDictionary dictionary;
  private final @Nullable KeyHashes keys;
  private final ByteVector values = new ByteVector();
  private final ByteVector encoded = new ByteVector();
  private int[] definitions = new int[16];
  private int @Nullable [] repetitions;
  private int count;
  private int nulls;

  ColumnEncoder(
      ColumnDescriptor column,
      PageWriter pages,
      boolean hasBounds,
      boolean triesDictionary,
      KeyHashes keys) {
    this.column = column;
    this.keys = keys.covers(column.getPrimitiveType()) ? keys : null;
    this.type = column.getPrimitiveType();
    this.highestDefinition = column.getMaxDefinitionLevel();
    this.pages = pages;
    this.hasBounds = hasBounds;
    this.hasLengths = type.getPrimitiveTypeName() == PrimitiveTypeName.BINARY;
    this.repetitions = column.getMaxRepetitionLevel() > 0 ? new int[definitions.length] : null;
    this.dictionary = triesDictionary ? dictionaryFor(type) : null;
  }

  private static @Nullable ValueDictionary dictionaryFor(PrimitiveType type) {
    return switch (type.getPrimitiveTypeName()) {
      case INT32, FLOAT -> new ValueDictionary(Integer.BYTES);
      case INT64, DOUBLE -> new ValueDictionary(Long.BYTES);
      case BINARY -> new ValueDictionary(0);
      case BOOLEAN, FIXED_LEN_BYTE_ARRAY, INT96 -> null;
    };
  }

  @Override
  public void write(int value, int repetition, int definition) {
    values.addInt(value);
    addLevels(repetition, definition);
  }

  @Override
  public void write(long value, int repetition, int definition) {
    values.addLong(value);
    addLevels(repetition, definition);
  }

  @Override
  public void write(boolean value, int repetition, int definition) {
    values.addByte(value ? 1 : 0);
    addLevels(repetition, definition);
  }

  @Override
  public void write(float value, int repetition, int definition) {
    write(Float.floatToIntBits(value), repetition, definition);
  }

  @Override
  public void write(double value, int repetition, int definition) {
    write(Double.doubleToLongBits(value), repetition, definition);
  }

  @Override
  public void write(Binary value, int repetition, int definition) {
    if (hasLengths) {
      values.addInt(value.length());
    }
    values.add(value.toByteBuffer());
    addLevels(repetition, definition);
  }

  @Override
  public void writeNull(int repetition, int definition) {
    nulls++;
    addLevels(repetition, definition);
  }

  /** Takes a value in Iceberg's internal form, for a column that lies in no list or struct. */
  void writeTopLevel(Type.TypeID kind, @Nullable Object value) {
    if (value == null) {
      if (highestDefinition == 0) {
        throw new IllegalArgumentException("the column " + type.getName() + " needs a value");
      }
      nulls++;
    } else {
      switch (kind) {
        case BOOLEAN -> values.addByte((Boolean) value ? 1 : 0);
        case INTEGER, DATE -> values.addInt((Integer) value);
        case LONG, TIMESTAMP -> values.addLong((Long) value);
        default -> addText(value);
      }
    }
    addLevels(0, value == null ? 0 : highestDefinition);
  }

  private void addText(Object value) {
    byte[] bytes = value instanceof Utf8 text ? text.getBytes() : value.toString().getBytes(UTF_8);
    int length = value instanceof Utf8 text ? text.getByteLength() : bytes.length;
    values.addInt(length);
    values.add(bytes, 0, length);
  }

  private void addLevels(int repetition, int definition) {
    if (count == definitions.length) {
      definitions = Arrays.copyOf(definitions, 2 * count);
      repetitions = repetitions == null ? null : Arrays.copyOf(repetitions, 2 * count);
    }
    if (repetitions != null) {
      repetitions[count] = repetition;
    }
    definitions[count++] = definition;
  }

  boolean isIndexed() {
    return keys != null;
  }

  /** What the page so far takes. */
  int pageBytes() {
    return values.size() + Integer.BYTES * count;
  }

  @Override
  public long getBufferedSizeInMemory() {
    return pageBytes() + pages.getMemSize() + (dictionary == null ? 0 : dictionary.bytes());
  }

  /**
   * @param rows how many whole rows have come since the last page
   */
  @SuppressWarnings(
      "deprecation") // These are the encodings that Parquet gives a page of version 1.
  void endPage(int rows) throws IOException {
    Statistics<?> bounds = hasBounds ? Statistics.createStats(type) : Statistics.noopStats(type);
    if (hasBounds) {
      PageBounds.add(type, values, bounds);
      bounds.incrementNumNulls(nulls);
    }
    if (keys != null) {
      keys.add(type, values, count - nulls);
    }
    encoded.truncate(0);
    if (repetitions != null) {
      encodeLevels(repetitions, column.getMaxRepetitionLevel());
    }
    boolean mayBeNull = highestDefinition > 0;
    if (mayBeNull) {
      encodeLevels(definitions, highestDefinition);
    }
    boolean indexed = encodeValues();
    pages.writePage(
        encoded.asInput(),
        count,
        rows,
        bounds,
        SizeStatistics.noopBuilder(
                type, column.getMaxRepetitionLevel(), column.getMaxDefinitionLevel())
            .build(),
        GeospatialStatistics.noopBuilder().build(),
        repetitions != null ? Encoding.RLE : Encoding.BIT_PACKED,
        mayBeNull ? Encoding.RLE : Encoding.BIT_PACKED,
        indexed ? Encoding.PLAIN_DICTIONARY : Encoding.PLAIN);
    values.truncate(0);
    count = 0;
    nulls = 0;
  }

  /** Comes after the last page. */
  void endChunk() throws IOException {
    DictionaryPage page = dictionary == null ? null : dictionary.page().orElse(null);
    if (page != null) {
      pages.writeDictionaryPage(page);
    }
  }

  @Override
  public void close() {}

  private void encodeLevels(int[] levels, int highest) {
    int start = encoded.size();
    encoded.addInt(0);
    Runs.write(levels, count, BytesUtils.getWidthFromMaxInt(highest), encoded);
    encoded.setInt(start, encoded.size() - start - Integer.BYTES);
  }

  /** Returns whether it used the dictionary. Some readers take no such page after a plain one. */
  private boolean encodeValues() {
    int[] indexes = definitions; // The levels are written.
    if (dictionary != null && dictionary.index(values.array(), count - nulls, indexes)) {
      encoded.addByte(dictionary.indexBits());
      Runs.write(indexes, count - nulls, dictionary.indexBits(), encoded);
      return true;
    } else if (type.getPrimitiveTypeName() != PrimitiveTypeName.BOOLEAN) {
      encoded.add(values.array(), 0, values.size());
      return false;
    }
    for (int first = 0; first < values.size(); first += Byte.SIZE) {
      int bits = 0;
      for (int i = first; i < Math.min(values.size(), first + Byte.SIZE); i++) {
        bits |= values.array()[i] << (i - first);
      }
      encoded.addByte(bits);
    }
    return false;
  }
}
