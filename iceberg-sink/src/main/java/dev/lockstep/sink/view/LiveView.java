package dev.lockstep.sink.view;

import static java.util.stream.Collectors.joining;

import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Mark;
import dev.lockstep.core.state.Refusal;
import dev.lockstep.core.state.TargetSnapshot;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.TargetSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * The SQL of a live view in the catalog, which names its target's snapshot.
 *
 * <p>When a table begins a new epoch, its view and the watermarks cannot change in one commit. So
 * for a few seconds the view is a <i>bridge</i>: it has a merge for each epoch that a query may
 * find, and the watermarks decide which of them gives rows. A bridge has the columns whose names
 * are in all those epochs, so whichever answers, each name means what it meant in the source then.
 */
final class LiveView {
  private static final Template GUARD = new Template("guard.sql");

  /** No table is ever in this epoch. */
  private static final long NO_EPOCH = -1;

  private final Lake lake;
  private final int table;
  private final LakeName name;
  private final List<TargetSnapshot> snapshots;
  private final Schema schema;

  LiveView(Lake lake, AppliedTable applied, LakeName name) {
    this.lake = lake;
    this.table = applied.id();
    this.name = name;
    List<Schema> schemas = applied.snapshots().stream().map(LiveView::schemaOf).toList();
    int last = schemas.size() - 1;
    List<Types.NestedField> shared = shared(schemas);
    this.snapshots = applied.snapshots().subList(shared.isEmpty() ? last : 0, last + 1);
    this.schema = shared.isEmpty() ? schemas.get(last) : new Schema(shared);
  }

  Schema schema() {
    return schema;
  }

  String sql(IcebergViewEngine engine) {
    if (snapshots.size() == 1) {
      return merge(engine, snapshots.get(0));
    }
    return snapshots.stream()
        .map(
            from ->
                "SELECT %s\nFROM (%s) m"
                    .formatted(columns(engine, schemaOf(from)), merge(engine, from)))
        .collect(joining("\nUNION ALL\n"));
  }

  /** The last batch to merge, from the columns {@code last_batch} and {@code refusal}. */
  static String checked(Engine engine, TableIdentifier view) {
    return engine.orFail(
        "last_batch",
        "concat(%s, coalesce(refusal, %s))"
            .formatted(engine.literal(view.toString()), engine.literal(Refusal.OUT_OF_STEP)));
  }

  private String merge(IcebergViewEngine engine, TargetSnapshot from) {
    Mark mark = from.mark();
    String watermarks = engine.table(lake.watermarksId());
    String changelog = engine.table(lake.changelogId(table));
    String otherEpochs =
        snapshots.stream()
            .map(other -> Long.toString(other.equals(from) ? NO_EPOCH : other.mark().epoch()))
            .collect(joining(", "));
    String guarded =
        GUARD.fill(
            Map.of(
                "watermarks",
                watermarks,
                "changelog",
                changelog,
                "table",
                table,
                "batch",
                mark.batch(),
                "total",
                mark.total(),
                "epoch",
                mark.epoch(),
                "otherEpochs",
                otherEpochs,
                "checked",
                checked(engine, name.liveView())));
    return new LiveQuery(engine, from.shape())
        .sql(
            engine.snapshot(name.target(), from.snapshotId()),
            "(SELECT * FROM %s WHERE _batch > %s)".formatted(changelog, mark.batch()),
            "(SELECT max(batch) FROM %s WHERE tbl = %s AND visible_at <= current_timestamp)"
                .formatted(watermarks, table),
            guarded);
  }

  private static Schema schemaOf(TargetSnapshot snapshot) {
    return TargetSchema.of(snapshot.shape(), snapshot.shape().current());
  }

  /** The last schema's fields whose names all have, and the exact texts of those. */
  private static List<Types.NestedField> shared(List<Schema> schemas) {
    Predicate<Types.NestedField> isShared =
        field -> schemas.stream().allMatch(each -> each.asStruct().field(field.name()) != null);
    List<Types.NestedField> shared = new ArrayList<>();
    for (Types.NestedField field : schemas.get(schemas.size() - 1).columns()) {
      if (field.name().equals(TargetSchema.EXACT)) {
        List<Types.NestedField> texts =
            field.type().asStructType().fields().stream().filter(isShared).toList();
        if (!texts.isEmpty()) {
          shared.add(
              Types.NestedField.optional(
                  field.fieldId(), field.name(), Types.StructType.of(texts)));
        }
      } else if (isShared.test(field)) {
        shared.add(field);
      }
    }
    return shared;
  }

  /** The view's columns, from a merge that has other ones. */
  private String columns(IcebergViewEngine engine, Schema own) {
    List<String> columns = new ArrayList<>();
    for (Types.NestedField field : schema.columns()) {
      if (field.name().equals(TargetSchema.EXACT)) {
        List<String> texts =
            field.type().asStructType().fields().stream()
                .map(text -> exactText(engine, own, text.name()))
                .toList();
        columns.add(LiveQuery.exactColumn(engine, schema, texts));
      } else {
        columns.add(
            value(engine, own.findType(field.name()), field)
                + " AS "
                + engine.identifier(field.name()));
      }
    }
    return String.join(", ", columns);
  }

  private static String exactText(Engine engine, Schema own, String column) {
    return own.findField(TargetSchema.EXACT + "." + column) == null
        ? engine.cast("NULL", Types.StringType.get())
        : "m." + TargetSchema.EXACT + "." + engine.identifier(column);
  }

  private String value(IcebergViewEngine engine, Type from, Types.NestedField to) {
    String value = "m." + engine.identifier(to.name());
    if (engine.type(from).equals(engine.type(to.type()))) {
      return value;
    }
    String refusal =
        name.liveView() + Refusal.passing("its column " + to.name() + " is changing its type");
    return engine.cast(
        widens(from, to.type()) ? value : engine.fail(engine.literal(refusal)), to.type());
  }

  /** Whether a cast keeps every value. */
  private static boolean widens(Type from, Type to) {
    if (from.isListType() && to.isListType()) {
      return widens(from.asListType().elementType(), to.asListType().elementType());
    }
    Types.DecimalType digits = digits(from);
    if (digits != null && to instanceof Types.DecimalType wider) {
      return wider.scale() >= digits.scale()
          && wider.precision() - wider.scale() >= digits.precision() - digits.scale();
    }
    boolean isInteger = from.typeId() == Type.TypeID.INTEGER || from.typeId() == Type.TypeID.LONG;
    return (isInteger && to.typeId() == Type.TypeID.STRING)
        || (from.typeId() == Type.TypeID.DATE && to.equals(Types.TimestampType.withoutZone()))
        || (to.isPrimitiveType() && TypeUtil.isPromotionAllowed(from, to.asPrimitiveType()));
  }

  private static Types.@Nullable DecimalType digits(Type type) {
    return switch (type.typeId()) {
      case INTEGER -> Types.DecimalType.of(10, 0);
      case LONG -> Types.DecimalType.of(19, 0);
      case DECIMAL -> (Types.DecimalType) type;
      default -> null;
    };
  }
}
