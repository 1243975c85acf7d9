package dev.lockstep.sink.parquet;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.FieldMetrics;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.parquet.InternalWriter;
import org.apache.iceberg.parquet.ParquetValueWriter;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.parquet.schema.MessageType;

/**
 * Hands each value of a row to its column. Iceberg's writers take four calls for one value, so they
 * get only those that need them: nested values, and floats, whose NaNs they count.
 */
final class RowEncoder {
  private final MessageType type;
  private final int[] plainPlaces;
  private final Type.TypeID[] plainTypes;
  private final ColumnEncoder[] plainColumns;
  private final ParquetValueWriter<StructLike> others;
  private final int[] otherPlaces;
  private final Row otherValues;

  RowEncoder(Schema schema, MessageType type) {
    this.type = type;
    List<Types.NestedField> fields = schema.columns();
    plainPlaces =
        IntStream.range(0, fields.size()).filter(i -> isPlain(fields.get(i).type())).toArray();
    otherPlaces =
        IntStream.range(0, fields.size()).filter(i -> !isPlain(fields.get(i).type())).toArray();
    plainTypes =
        IntStream.of(plainPlaces)
            .mapToObj(i -> fields.get(i).type().typeId())
            .toArray(Type.TypeID[]::new);
    plainColumns = new ColumnEncoder[plainPlaces.length];
    others =
        InternalWriter.createWriter(
            new Schema(IntStream.of(otherPlaces).mapToObj(fields::get).toList()),
            new MessageType(
                type.getName(), IntStream.of(otherPlaces).mapToObj(type::getType).toList()));
    otherValues = new Row(otherPlaces.length);
  }

  private static boolean isPlain(Type type) {
    return switch (type.typeId()) {
      case BOOLEAN, INTEGER, DATE, LONG, TIMESTAMP, STRING -> true;
      default -> false;
    };
  }

  /** Sends the next rows to this group. */
  void writeTo(RowGroupEncoder group) {
    Arrays.setAll(
        plainColumns,
        i ->
            group.getColumnWriter(
                type.getColumnDescription(new String[] {type.getFieldName(plainPlaces[i])})));
    others.setColumnStore(group);
  }

  void write(StructLike row) {
    for (int i = 0; i < plainPlaces.length; i++) {
      plainColumns[i].writeTopLevel(plainTypes[i], row.get(plainPlaces[i], Object.class));
    }
    for (int i = 0; i < otherPlaces.length; i++) {
      otherValues.set(i, row.get(otherPlaces[i], Object.class));
    }
    others.write(0, otherValues);
  }

  /** What a file's footer cannot say. */
  Stream<FieldMetrics<?>> metrics() {
    return others.metrics();
  }
}
