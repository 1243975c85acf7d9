package dev.lockstep.sink.parquet;

import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/** Sums up, page by page, the hash of each row's key, for a file's {@link KeyIndex}. */
final class KeyHashes {
  private final Set<Integer> fields;
  private final Map<Integer, Integer> rowsByField = new HashMap<>();
  private int[] hashes = new int[0];

  KeyHashes(Set<Integer> fields) {
    this.fields = fields;
  }

  boolean covers(PrimitiveType column) {
    return column.getId() != null && fields.contains(column.getId().intValue());
  }

  /**
   * @param page the plain values, without the nulls
   */
  void add(PrimitiveType column, ByteVector page, int values) {
    int field = column.getId().intValue();
    int end = rowsByField.merge(field, values, Integer::sum);
    if (hashes.length < end) {
      hashes = Arrays.copyOf(hashes, end + end / 2);
    }
    byte[] bytes = page.array();
    PrimitiveTypeName type = column.getPrimitiveTypeName();
    for (int row = end - values, at = 0; row < end; row++) {
      if (type == PrimitiveTypeName.BINARY) {
        int length = Integer.BYTES + ByteVector.intAt(bytes, at);
        hashes[row] += KeyIndex.hash(field, ByteVector.hash(bytes, at, length));
        at += length;
      } else if (type == PrimitiveTypeName.INT64) {
        hashes[row] += KeyIndex.hash(field, ByteVector.longAt(bytes, at));
        at += Long.BYTES;
      } else {
        hashes[row] += KeyIndex.hash(field, ByteVector.intAt(bytes, at));
        at += Integer.BYTES;
      }
    }
  }

  /**
   * Writes the index and returns its entry for the footer, unless the file is small or a key has a
   * null.
   */
  Map<String, String> write(long rows, PositionOutputStream out) throws IOException {
    boolean whole =
        rowsByField.keySet().equals(fields)
            && rowsByField.values().stream().allMatch(hashed -> hashed == rows);
    return !fields.isEmpty() && whole && rows >= KeyIndex.FEWEST_ROWS
        ? Map.of(KeyIndex.FOOTER_KEY, KeyIndex.write(hashes, (int) rows, fields, out))
        : Map.of();
  }
}
