package dev.lockstep.cli.query;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.value.Texts;
import dev.lockstep.core.value.ValueType;
import dev.lockstep.sink.lake.ChangelogSchema;
import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.TargetSchema;
import dev.lockstep.sink.parquet.ParquetStreams;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.function.Function;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.variants.PhysicalType;
import org.apache.iceberg.variants.Variant;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/**
 * The text format of PostgreSQL's {@code COPY}, with each value as the source had it. A text in
 * {@code _exact} takes its column's place, and Lockstep's own columns are left out.
 */
final class CopyOutput {
  private static final String NULL = "\\N";

  private CopyOutput() {}

  /**
   * @param result a query's rows as Parquet, from which Iceberg's reader gives the lake's own
   *     values
   * @param known the types of the columns that the query's tables have, by name
   */
  static long print(Path result, Map<String, ValueType> known, PrintWriter out) {
    InputFile file = new LocalFileIO().newInputFile(result.toString());
    Schema schema = schemaOf(file);
    List<Function<StructLike, @Nullable String>> columns = new ArrayList<>();
    for (int i = 0; i < schema.columns().size(); i++) {
      Types.NestedField field = schema.columns().get(i);
      if (!field.name().equals(TargetSchema.EXACT)
          && !field.name().equals(ChangelogSchema.LEAF.name())) {
        columns.add(printer(schema, i, typeOf(field, known.get(field.name()))));
      }
    }
    long[] count = {0};
    ParquetFiles.forEach(
        ParquetFiles.rows(file, schema, Expressions.alwaysTrue()),
        row -> {
          StringJoiner line = new StringJoiner("\t", "", "\n");
          columns.forEach(column -> line.add(escaped(column.apply(row))));
          out.print(line);
          count[0]++;
        });
    return count[0];
  }

  private static Schema schemaOf(InputFile file) {
    try (ParquetFileReader reader = ParquetStreams.open(file)) {
      MessageType stored = reader.getFileMetaData().getSchema();
      Schema schema = ParquetSchemaUtil.convert(stored);
      // Iceberg takes a UUID for sixteen bytes.
      return new Schema(
          schema.columns().stream()
              .map(
                  field ->
                      stored.getType(field.name()).getLogicalTypeAnnotation()
                              instanceof LogicalTypeAnnotation.UUIDLogicalTypeAnnotation
                          ? Types.NestedField.from(field).ofType(Types.UUIDType.get()).build()
                          : field)
              .toList());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Function<StructLike, @Nullable String> printer(
      Schema schema, int place, ValueType type) {
    Types.NestedField exact = schema.asStruct().field(TargetSchema.EXACT);
    List<String> exactNames =
        exact == null || !exact.type().isStructType()
            ? List.of()
            : exact.type().asStructType().fields().stream().map(Types.NestedField::name).toList();
    int textPlace = exactNames.indexOf(schema.columns().get(place).name());
    int exactPlace = schema.columns().indexOf(exact);
    return row -> {
      StructLike texts = textPlace < 0 ? null : row.get(exactPlace, StructLike.class);
      String text = texts == null ? null : texts.get(textPlace, String.class);
      Object value = row.get(place, Object.class);
      // DuckDB writes NULL as a variant's null. The source's own null has its text.
      boolean isNull =
          value instanceof Variant variant && variant.value().type() == PhysicalType.NULL;
      return text != null || isNull ? text : Texts.print(type, value);
    };
  }

  /**
   * Only the column's own type tells a geometry from bytes, a vector from an array, and a
   * delimiter.
   */
  private static ValueType typeOf(Types.NestedField field, @Nullable ValueType known) {
    ValueType plain = typeOf(field.name(), field.type());
    return known != null && known.icebergType(1).equals(plain.icebergType(1)) ? known : plain;
  }

  private static ValueType typeOf(String column, Type type) {
    return switch (type.typeId()) {
      case BOOLEAN -> ValueType.of(ValueType.Kind.BOOLEAN);
      case INTEGER -> ValueType.of(ValueType.Kind.INT);
      case LONG -> ValueType.of(ValueType.Kind.LONG);
      case FLOAT -> ValueType.of(ValueType.Kind.FLOAT);
      case DOUBLE -> ValueType.of(ValueType.Kind.DOUBLE);
      case DATE -> ValueType.of(ValueType.Kind.DATE);
      case TIME -> ValueType.of(ValueType.Kind.TIME);
      case STRING -> ValueType.of(ValueType.Kind.STRING);
      case UUID -> ValueType.of(ValueType.Kind.UUID);
      case VARIANT -> ValueType.of(ValueType.Kind.VARIANT);
      case BINARY -> ValueType.of(ValueType.Kind.BYTEA);
      case DECIMAL ->
          ValueType.decimal(
              ((Types.DecimalType) type).precision(), ((Types.DecimalType) type).scale());
      case TIMESTAMP ->
          ValueType.of(
              ((Types.TimestampType) type).shouldAdjustToUTC()
                  ? ValueType.Kind.TIMESTAMPTZ
                  : ValueType.Kind.TIMESTAMP);
      case LIST, STRUCT ->
          new ValueType(
              type.isListType() ? ValueType.Kind.LIST : ValueType.Kind.STRUCT,
              0,
              0,
              ',',
              type.asNestedType().fields().stream()
                  .map(field -> new ValueType.Field(field.name(), typeOf(column, field.type())))
                  .toList(),
              null);
      default ->
          throw LockstepException.usage(
              "the column " + column + " has a type that COPY cannot be given",
              "cast it to varchar");
    };
  }

  private static String escaped(@Nullable String text) {
    return text == null
        ? NULL
        : text.replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n").replace("\r", "\\r");
  }
}
