package dev.lockstep.sink.lake;

import dev.lockstep.core.value.VariantText;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.avro.util.Utf8;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.variants.Variant;
import org.jspecify.annotations.Nullable;

/**
 * What rows take on the heap. A large one has a file to itself, whose name gives its size, so that
 * a reader can reserve the memory before it opens the file.
 */
public final class LargeRows {
  /** Starts the label of every file that is small on purpose, and so is not worth merging. */
  static final String LABEL = "large-";

  private static final Pattern SIZE = Pattern.compile("/lockstep-large-(\\d{1,6})m-[^/]*$");
  private static final int OBJECT_BYTES = 32;
  private static final int PAGE_BYTES = 1 << 20;

  private LargeRows() {}

  public static boolean isIn(ContentFile<?> file) {
    return TableFolder.hasLabel(file.location(), LABEL);
  }

  static String label(long weight) {
    return LABEL + (weight >> 20) + "m-";
  }

  /** The weight of the one row in this file, or 0 if it is not such a file. */
  static long weightIn(ContentFile<?> file) {
    if (!isIn(file)) {
      return 0;
    }
    Matcher name = SIZE.matcher(file.location());
    return name.find() ? Long.parseLong(name.group(1)) << 20 : 0;
  }

  /** Roughly what a value takes on the heap. */
  public static long weight(@Nullable Object value) {
    long weight = OBJECT_BYTES;
    if (value == null || value instanceof Number || value instanceof Boolean) {
      return weight;
    } else if (value instanceof Utf8
        || value instanceof String
        || value instanceof ByteBuffer
        || value instanceof Variant) {
      weight += length(value);
    } else if (value instanceof List<?> list) {
      weight += list.stream().mapToLong(LargeRows::weight).sum();
    } else if (value instanceof StructLike struct) {
      for (int i = 0; i < struct.size(); i++) {
        weight += weight(struct.get(i, Object.class));
      }
    }
    return weight;
  }

  /**
   * Roughly what a Parquet writer keeps of a value until its file ends. It keeps the lowest and the
   * highest value of each page whole, and the longer the values, the more of them are one of those.
   */
  static long keptAsBounds(@Nullable Object value) {
    if (value instanceof StructLike struct) {
      return IntStream.range(0, struct.size())
          .mapToLong(i -> keptAsBounds(struct.get(i, Object.class)))
          .sum();
    } else if (value instanceof List<?> list) {
      return list.stream().mapToLong(LargeRows::keptAsBounds).sum();
    }
    long length = length(value);
    return Math.min(length, 2 * length * length / PAGE_BYTES);
  }

  private static long length(@Nullable Object value) {
    if (value instanceof Utf8 text) {
      return text.getByteLength();
    } else if (value instanceof String text) {
      return text.length();
    } else if (value instanceof Variant variant) {
      return VariantText.size(variant);
    }
    return value instanceof ByteBuffer buffer ? buffer.remaining() : 0;
  }
}
