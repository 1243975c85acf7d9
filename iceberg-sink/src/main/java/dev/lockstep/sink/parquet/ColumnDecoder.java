package dev.lockstep.sink.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.io.ParquetDecodingException;
import org.apache.parquet.schema.PrimitiveType;
import org.jspecify.annotations.Nullable;

/**
 * Reads a column that is neither nested nor of another type than is wanted, some hundred values at
 * a time.
 */
final class ColumnDecoder {
  static final int BATCH = 512;

  @SuppressWarnings("deprecation") // Pages of version 1 have them.
  private static final Set<Encoding> ENCODINGS =
      Set.of(
          Encoding.PLAIN,
          Encoding.PLAIN_DICTIONARY,
          Encoding.RLE_DICTIONARY,
          Encoding.RLE,
          Encoding.BIT_PACKED);

  private final PageReader pages;
  private final PrimitiveType stored;
  private final Type type;
  private final int[] definitions = new int[BATCH];
  private final int[] indexes = new int[BATCH];
  private final @Nullable Object[] decoded = new Object[BATCH];
  private Object[] dictionary = {};
  private byte[] page = {};
  private int at;
  private int bit;
  private int left;
  private @Nullable Runs levels;
  private @Nullable Runs indexRuns;

  ColumnDecoder(PageReader pages, PrimitiveType stored, Type type) throws IOException {
    this.pages = pages;
    this.stored = stored;
    this.type = type;
    DictionaryPage entries = pages.readDictionaryPage();
    if (entries != null) {
      open(entries.getBytes());
      dictionary = new Object[entries.getDictionarySize()];
      readPlain(dictionary, dictionary.length);
    }
  }

  static boolean reads(Types.NestedField field, ColumnChunkMetaData chunk) {
    boolean known =
        switch (field.type().typeId()) {
          case BOOLEAN, INTEGER, LONG, FLOAT, DOUBLE, DATE, TIMESTAMP, STRING, DECIMAL -> true;
          default -> false;
        };
    if (!known
        || chunk.getEncodingStats() == null
        || chunk.getEncodingStats().usesV2Pages()
        || !ENCODINGS.containsAll(chunk.getEncodings())
        || !chunk.getEncodingStats().getDataEncodings().stream()
            .allMatch(used -> used == Encoding.PLAIN || used.usesDictionary())) {
      return false;
    }
    PrimitiveType wanted =
        ParquetSchemaUtil.convert(new Schema(field), "table").getType(0).asPrimitiveType();
    PrimitiveType stored = chunk.getPrimitiveType();
    return !stored.isRepetition(org.apache.parquet.schema.Type.Repetition.REPEATED)
        && stored.getPrimitiveTypeName() == wanted.getPrimitiveTypeName()
        && Objects.equals(stored.getLogicalTypeAnnotation(), wanted.getLogicalTypeAnnotation());
  }

  /** How many values can be read before the next page is opened. */
  int available() throws IOException {
    while (left == 0) {
      openPage();
    }
    return left;
  }

  /** Decodes the next values, which are available and at most {@link #BATCH}. */
  void decode(int count) {
    left -= count;
    int found = count;
    if (levels != null) {
      levels.read(definitions, count);
      found = 0;
      for (int i = 0; i < count; i++) {
        found += definitions[i];
      }
    }
    readPresent(decoded, found);
    // The values move up from the start of the array, and leave room for the nulls.
    for (int i = count - 1; found <= i; i--) {
      decoded[i] = definitions[i] == 0 ? null : decoded[--found];
    }
  }

  /** One of the values that were decoded last. */
  @Nullable Object value(int index) {
    return decoded[index];
  }

  private void readPresent(@Nullable Object[] values, int count) {
    if (indexRuns == null) {
      readPlain(values, count);
      return;
    }
    indexRuns.read(indexes, count);
    for (int i = 0; i < count; i++) {
      values[i] = dictionary[indexes[i]];
    }
  }

  private void openPage() throws IOException {
    if (!(pages.readPage() instanceof DataPageV1 next)) {
      throw new ParquetDecodingException("the column " + stored.getName() + " ends too early");
    }
    int end = open(next.getBytes());
    left = next.getValueCount();
    levels = null;
    if (stored.isRepetition(org.apache.parquet.schema.Type.Repetition.OPTIONAL)) {
      if (next.getDlEncoding() != Encoding.RLE) {
        throw new ParquetDecodingException(
            "the column " + stored.getName() + " has levels in " + next.getDlEncoding());
      }
      levels = new Runs(page, at + Integer.BYTES, 1);
      at += Integer.BYTES + ByteVector.intAt(page, at);
    }
    indexRuns =
        next.getValueEncoding().usesDictionary() && at < end
            ? new Runs(page, at + 1, page[at])
            : null;
  }

  private int open(BytesInput bytes) throws IOException {
    ByteBuffer buffer = Codecs.inArray(bytes);
    page = buffer.array();
    at = buffer.arrayOffset() + buffer.position();
    bit = 0;
    return at + buffer.remaining();
  }

  private void readPlain(@Nullable Object[] values, int count) {
    switch (type.typeId()) {
      case INTEGER, DATE -> {
        for (int i = 0; i < count; i++) {
          values[i] = nextInt();
        }
      }
      case LONG, TIMESTAMP -> {
        for (int i = 0; i < count; i++) {
          values[i] = nextLong();
        }
      }
      case STRING -> {
        for (int i = 0; i < count; i++) {
          int length = nextInt();
          values[i] = new String(page, at, length, UTF_8);
          at += length;
        }
      }
      default -> {
        for (int i = 0; i < count; i++) {
          values[i] = nextOther();
        }
      }
    }
  }

  private Object nextOther() {
    return switch (type.typeId()) {
      case BOOLEAN -> ((page[at + (bit >>> 3)] >> (bit++ & 7)) & 1) != 0;
      case FLOAT -> Float.intBitsToFloat(nextInt());
      case DOUBLE -> Double.longBitsToDouble(nextLong());
      default -> nextDecimal(((Types.DecimalType) type).scale());
    };
  }

  private BigDecimal nextDecimal(int scale) {
    return switch (stored.getPrimitiveTypeName()) {
      case INT32 -> BigDecimal.valueOf(nextInt(), scale);
      case INT64 -> BigDecimal.valueOf(nextLong(), scale);
      default -> {
        at += stored.getTypeLength();
        yield new BigDecimal(
            new BigInteger(page, at - stored.getTypeLength(), stored.getTypeLength()), scale);
      }
    };
  }

  private int nextInt() {
    at += Integer.BYTES;
    return ByteVector.intAt(page, at - Integer.BYTES);
  }

  private long nextLong() {
    at += Long.BYTES;
    return ByteVector.longAt(page, at - Long.BYTES);
  }
}
