package dev.lockstep.sink.targets;

import dev.lockstep.sink.part.FileRef;
import dev.lockstep.sink.part.Parts;
import dev.lockstep.sink.part.Scratch;
import dev.lockstep.sink.row.TargetRows;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.SortOrderParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * How a part writes a target's files. It cannot ask the catalog, as the layout may be only staged.
 *
 * @param layout null for files that are neither partitioned nor sorted
 */
public record TargetOutput(
    Scratch folder, Map<String, String> properties, @Nullable Layout layout, long sortBytes) {

  /** Each is in Iceberg's JSON. */
  public record Layout(String schema, String spec, String order) {
    public static Layout of(Table table) {
      return new Layout(
          SchemaParser.toJson(table.schema()),
          PartitionSpecParser.toJson(table.spec()),
          SortOrderParser.toJson(table.sortOrder()));
    }

    /** Whether its files have that table's partitions and order, whatever ids those have there. */
    public boolean fits(Table table) {
      return terms(parsedSpec()).equals(terms(table.spec()))
          && parsedOrder().sameOrder(table.sortOrder());
    }

    public PartitionSpec parsedSpec() {
      return PartitionSpecParser.fromJson(SchemaParser.fromJson(schema), spec);
    }

    SortOrder parsedOrder() {
      return SortOrderParser.fromJson(SchemaParser.fromJson(schema), order);
    }

    private static List<String> terms(PartitionSpec spec) {
      return spec.fields().stream()
          .map(field -> field.transform() + " of " + field.sourceId())
          .toList();
    }
  }

  /** The files that a part wrote. */
  public record Written(List<FileRef> files) {}

  public static TargetOutput plain(Table table, Parts parts) {
    return of(table, parts, null);
  }

  public static TargetOutput laidOut(Table table, Parts parts) {
    return of(table, parts, Layout.of(table));
  }

  private static TargetOutput of(Table table, Parts parts, @Nullable Layout layout) {
    return new TargetOutput(
        parts.scratch(), writing(table.properties()), layout, parts.limits().bufferBytes());
  }

  /** Other properties do not concern a writer, and a catalog may keep secrets among them. */
  public static Map<String, String> writing(Map<String, String> all) {
    Map<String, String> properties = new HashMap<>(all);
    properties.keySet().removeIf(key -> !key.startsWith("write.") && !key.startsWith("parquet."));
    return properties;
  }

  /** Writes the rows that {@code source} gives to the writer. */
  public Written write(FileIO io, TargetRows rows, Consumer<TargetWriter> source) {
    try (TargetWriter writer = open(io, rows)) {
      source.accept(writer);
      return finish(writer);
    }
  }

  public TargetWriter open(FileIO io, TargetRows rows) {
    return new TargetWriter(io, folder, rows, properties, spec(), order(), sortBytes);
  }

  public Written finish(TargetWriter writer) {
    PartitionSpec spec = spec();
    return new Written(writer.finish().stream().map(file -> FileRef.toCommit(file, spec)).toList());
  }

  public List<DataFile> files(Written written) {
    PartitionSpec spec = spec();
    SortOrder order = order();
    return written.files().stream().map(file -> file.open(spec, order)).toList();
  }

  private PartitionSpec spec() {
    return layout == null ? PartitionSpec.unpartitioned() : layout.parsedSpec();
  }

  private SortOrder order() {
    return layout == null ? SortOrder.unsorted() : layout.parsedOrder();
  }
}
