package dev.lockstep.sink.view;

import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.value.ValueType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.apache.iceberg.types.Type;

/** The expressions, over a changelog's column names, by which a delete finds its row. */
final class Identity {
  /** More columns would leave fewer rows to sort, but every query of the view has to read them. */
  private static final int PREFILTER_COLUMNS = 3;

  private final Dialect dialect;
  private final List<Column> columns;
  private final boolean keyed;
  private final boolean hasLeaf;

  Identity(Dialect dialect, Shape shape) {
    this.dialect = dialect;
    this.columns = shape.identityAt(shape.current());
    this.keyed = shape.isKeyedAt(shape.current());
    this.hasLeaf = shape.version(shape.current()).hasLeaf();
  }

  /** Whether it is a key that plain {@code =}, and so a hash join, compares in every engine. */
  boolean isJoinableKey() {
    return keyed && columns.stream().allMatch(column -> placeholder(column).isPresent());
  }

  /** A joinable key, as expressions that are never null. */
  List<String> joinKey() {
    List<String> parts = new ArrayList<>();
    for (Column column : columns) {
      if (column.type().canBeInexact()) {
        parts.add(neverNull(column));
        parts.add("coalesce(" + column.exactChangelogName() + ", '')");
      } else {
        parts.add(column.changelogName());
      }
    }
    if (hasLeaf) {
      parts.add("coalesce(_leaf, 0)");
    }
    return parts;
  }

  /** Expressions, never null, on which the same rows agree and most others do not. */
  List<String> prefilter() {
    return columns.stream()
        .filter(column -> placeholder(column).isPresent())
        .filter(column -> column.type().kind() != ValueType.Kind.BOOLEAN)
        .sorted(Comparator.comparing(Identity::isWide))
        .limit(PREFILTER_COLUMNS)
        .map(this::neverNull)
        .toList();
  }

  /** What to group by, under which nulls are equal and so are NaNs. */
  List<String> grouping() {
    List<String> parts = new ArrayList<>();
    for (Column column : columns) {
      if (holdsFloats(type(column))) {
        parts.addAll(dialect.floatIdentity(column.changelogName(), type(column)));
      } else {
        parts.add(column.changelogName());
      }
      if (column.type().canBeInexact()) {
        parts.add(column.exactChangelogName());
      }
    }
    if (hasLeaf) {
      parts.add("_leaf");
    }
    return parts;
  }

  static boolean holdsFloats(Type type) {
    return type.isNestedType()
        ? type.asNestedType().fields().stream().anyMatch(field -> holdsFloats(field.type()))
        : type.typeId() == Type.TypeID.FLOAT || type.typeId() == Type.TypeID.DOUBLE;
  }

  private static boolean isWide(Column column) {
    Type.TypeID type = type(column).typeId();
    return type == Type.TypeID.STRING || type == Type.TypeID.BINARY;
  }

  private String neverNull(Column column) {
    String standIn = dialect.cast(placeholder(column).orElseThrow(), type(column));
    return "coalesce(" + column.changelogName() + ", " + standIn + ")";
  }

  /** Any value of a type for which {@code =} is identity. NaNs and nested nulls break that. */
  private static Optional<String> placeholder(Column column) {
    return switch (column.type().kind()) {
      case BOOLEAN -> Optional.of("false");
      case UUID -> Optional.of("'00000000-0000-0000-0000-000000000000'");
      case INT, LONG, DECIMAL, MONEY -> Optional.of("0");
      case DATE, TIMESTAMP, TIMESTAMPTZ -> Optional.of("'2000-01-01'");
      case STRING, BYTEA, GEOMETRY -> Optional.of("''");
      case FLOAT, DOUBLE, VECTOR, LIST, STRUCT, TIME, VARIANT, COMMIT_TIME -> Optional.empty();
    };
  }

  private static Type type(Column column) {
    return column.type().icebergType(1);
  }
}
