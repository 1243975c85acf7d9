package dev.lockstep.sink.targets;

import dev.lockstep.core.json.StoredFormat;
import dev.lockstep.core.name.LakeNames;
import dev.lockstep.core.selection.DeleteMode;
import dev.lockstep.core.selection.TableLayout;
import dev.lockstep.sink.lake.TableEdit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.ReplaceSortOrder;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.UpdatePartitionSpec;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Term;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives a target its schema together with the partitioning, order and properties of the config.
 * Once set, these go by field id, so they outlast renames; a dropped column takes its part along.
 */
public final class Layouts {

  private static final Logger LOG = LoggerFactory.getLogger(Layouts.class);
  private static final String COMMENT = "comment";
  private static final String SOURCE_COMMENT = "lockstep.source-comment";
  private static final String PROPERTY = "lockstep.table-layout";
  private static final Pattern TRANSFORM =
      Pattern.compile("(\\w+)\\s*\\(\\s*(?:(\\d+)\\s*,\\s*)?([^(),\\s]+)\\s*\\)");

  private Layouts() {}

  /** The layout that the target was last given. */
  public static TableLayout of(Table target) {
    String json = target.properties().get(PROPERTY);
    return json == null
        ? TableLayout.DEFAULT
        : StoredFormat.of(TableLayout.class).read(json, PROPERTY);
  }

  /** Whether files are partitioned by a column that the schema lacks, which readers cannot plan. */
  public static boolean outlivesItsColumn(PartitionSpec spec, Schema schema) {
    return spec.fields().stream().anyMatch(field -> schema.findField(field.sourceId()) == null);
  }

  /** Whether this schema takes away a column by which the target is, or once was, partitioned. */
  public static boolean dropsAPartitionColumn(Table target, Schema schema) {
    return target.specs().values().stream()
        .anyMatch(
            spec -> outlivesItsColumn(spec, schema) && !outlivesItsColumn(spec, target.schema()));
  }

  /** What a new target would get, for files that are written before there is one. */
  public static TargetOutput.Layout planned(String name, Schema schema, TableLayout layout) {
    TableMetadata empty =
        TableMetadata.newTableMetadata(new Schema(), PartitionSpec.unpartitioned(), name, Map.of());
    TableEdit edit =
        new TableEdit(
            new BaseTable(new StaticTableOperations(empty, new InMemoryFileIO(), null), name));
    stage(edit, schema, layout);
    return TargetOutput.Layout.of(edit.table());
  }

  /** Upgrades the format if the layout's deletes need that. Iceberg has no way back. */
  public static void stageFormat(TableEdit edit, TableLayout layout) {
    boolean upgraded = edit.metadata().formatVersion() >= TableEdit.FORMAT_3;
    if (layout.deletes() == DeleteMode.VECTOR && !upgraded) {
      edit.change(builder -> builder.upgradeFormatVersion(TableEdit.FORMAT_3));
    } else if (layout.deletes() != DeleteMode.VECTOR
        && of(edit.table()).deletes() == DeleteMode.VECTOR) {
      LOG.warn("{} stays at format 3, in which any delete files are vectors", edit.table().name());
    }
  }

  public static void stage(TableEdit edit, Schema schema, TableLayout layout) {
    Table table = edit.table();
    TableLayout before = of(table);
    boolean repartition =
        !layout.partitionBy().equals(before.partitionBy())
            || outlivesItsColumn(table.spec(), schema)
            || (table.spec().fields().size() < layout.partitionBy().size() && isNew(schema, table));
    boolean reorder =
        !layout.sortBy().equals(before.sortBy())
            || table.sortOrder().fields().stream()
                .anyMatch(field -> schema.findField(field.sourceId()) == null)
            || (table.sortOrder().fields().size() < layout.sortBy().size() && isNew(schema, table));
    if (repartition || reorder) {
      layOutAnew(edit, schema, layout);
    } else {
      edit.setSchema(schema);
    }
    if (!layout.equals(before)) {
      edit.change(builder -> builder.removeProperties(before.properties().keySet()));
      edit.change(builder -> builder.setProperties(layout.properties()));
      edit.setProperty(PROPERTY, StoredFormat.of(TableLayout.class).write(layout));
    }
  }

  /** Gives a table its source's comment, when that has changed and the config gives none. */
  public static void stageComment(TableEdit edit, TableLayout layout, @Nullable String comment) {
    Map<String, String> properties = edit.metadata().properties();
    if (layout.properties().containsKey(COMMENT)
        || Objects.equals(comment, properties.get(SOURCE_COMMENT))) {
      return;
    }
    if (comment == null) {
      edit.change(builder -> builder.removeProperties(Set.of(COMMENT, SOURCE_COMMENT)));
    } else {
      edit.change(
          builder -> builder.setProperties(Map.of(COMMENT, comment, SOURCE_COMMENT, comment)));
    }
  }

  /** Iceberg takes no schema that lacks a column of the layout, so the old layout goes first. */
  private static void layOutAnew(TableEdit edit, Schema schema, TableLayout layout) {
    Table table = edit.table();
    LayoutColumns columns = new LayoutColumns(table, schema);
    UpdatePartitionSpec update = table.updateSpec();
    table.spec().fields().forEach(field -> update.removeField(field.name()));
    update.commit();
    table.replaceSortOrder().commit();
    edit.setSchema(schema);
    partition(table, layout.partitionBy(), columns);
    sort(table, layout.sortBy(), columns);
    columns.stage(edit);
  }

  private static boolean isNew(Schema schema, Table table) {
    return !schema.sameSchema(table.schema());
  }

  private static void partition(Table table, List<String> terms, LayoutColumns columns) {
    UpdatePartitionSpec update = table.updateSpec();
    for (String text : terms) {
      orWarn(
          table,
          text,
          () -> {
            String name = fieldName(text, table.schema());
            Term term = term(text.strip().toLowerCase(Locale.ROOT), columns);
            // Iceberg checks types only in a whole spec, so one bad field would fail them all.
            table.updateSpec().addField(name, term).apply();
            update.addField(name, term);
          });
    }
    update.commit();
  }

  /** A name that no column has or is likely to get, which Iceberg would refuse. */
  private static String fieldName(String term, Schema schema) {
    return LakeNames.choose(
        "_"
            + LakeNames.choose(term.strip(), taken -> false)
                .replaceAll("_+", "_")
                .replaceAll("_$", ""),
        name -> LakeNames.RESERVED_COLUMNS.contains(name) || schema.findField(name) != null);
  }

  private static void sort(Table table, List<String> terms, LayoutColumns columns) {
    ReplaceSortOrder order = table.replaceSortOrder();
    for (String text : terms) {
      List<String> words = List.of(text.strip().toLowerCase(Locale.ROOT).split("\\s+"));
      orWarn(
          table,
          text,
          () -> {
            String name = columns.resolve(words.get(0));
            Types.NestedField column = table.schema().findField(name);
            ValidationException.check(
                column != null && column.type().isPrimitiveType(), "it is no plain column");
            if (words.contains("desc")) {
              order.desc(name);
            } else {
              order.asc(name);
            }
          });
    }
    order.commit();
  }

  private static Term term(String text, LayoutColumns columns) {
    Matcher call = TRANSFORM.matcher(text);
    if (!call.matches()) {
      return Expressions.ref(columns.resolve(text));
    }
    String column = columns.resolve(call.group(3));
    return switch (call.group(1).replaceAll("s$", "")) {
      case "identity" -> Expressions.ref(column);
      case "year" -> Expressions.year(column);
      case "month" -> Expressions.month(column);
      case "day" -> Expressions.day(column);
      case "hour" -> Expressions.hour(column);
      case "bucket" -> Expressions.bucket(column, Integer.parseInt(call.group(2)));
      case "truncate" -> Expressions.truncate(column, Integer.parseInt(call.group(2)));
      default -> throw new IllegalArgumentException("Iceberg has no such transform");
    };
  }

  /** A migration may remove a column that the config names, and that must not stop the table. */
  private static void orWarn(Table table, String term, Runnable use) {
    try {
      use.run();
    } catch (ValidationException | IllegalArgumentException e) {
      LOG.warn("{} is laid out without \"{}\": {}", table.name(), term, e.getMessage());
    }
  }
}
