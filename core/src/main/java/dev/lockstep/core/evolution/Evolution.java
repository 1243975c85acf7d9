package dev.lockstep.core.evolution;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.name.LakeNames;
import dev.lockstep.core.source.ColumnDescription;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.Shape;
import dev.lockstep.core.value.FieldNames;
import dev.lockstep.core.value.ValueType;
import dev.lockstep.core.value.ValueTypes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The shape that a table has after a change of its description.
 *
 * @param needsCopy whether its stored rows cannot be brought to that shape within the lake
 */
record Evolution(Shape shape, boolean needsCopy) {
  /**
   * @param before the description from which {@code shape} was made, if any
   * @param after without the columns that are left out
   * @param chosen the lake types that rules give columns, by attribute number
   */
  static Evolution of(
      Shape shape,
      @Nullable TableDescription before,
      TableDescription after,
      Map<Integer, ValueType> chosen,
      int serverVersion) {
    return new Step(shape, before, chosen).to(after, serverVersion);
  }

  /** The same for a restored source, where a dump has closed the gaps that dropped columns left. */
  static Evolution byName(
      Shape shape,
      TableDescription before,
      TableDescription after,
      Map<Integer, ValueType> chosen,
      int serverVersion) {
    Step step = new Step(shape, before, chosen);
    step.renumber(after);
    return step.to(after, serverVersion);
  }

  private static final class Step {
    private final Shape shape;
    private final int next;
    private final Map<Integer, ValueType> chosen;
    private final Map<Integer, ColumnDescription> described = new HashMap<>();
    private final Map<Integer, Column> current = new HashMap<>();
    private int nextId;
    private boolean needsCopy;

    Step(Shape shape, @Nullable TableDescription before, Map<Integer, ValueType> chosen) {
      this.chosen = chosen;
      this.shape = shape;
      this.next = shape.current() + 1;
      this.nextId = shape.nextId();
      shape.columnsAt(shape.current()).forEach(column -> current.put(column.number(), column));
      if (before != null) {
        before.columns().forEach(column -> described.put(column.number(), column));
      }
    }

    /**
     * A column of a new name is taken for the one of its number, if that one's name is gone and no
     * other column has moved.
     */
    void renumber(TableDescription table) {
      Map<String, Integer> numbers =
          table.columns().stream()
              .collect(toMap(ColumnDescription::name, ColumnDescription::number));
      Map<Integer, Column> stored = Map.copyOf(current);
      List<ColumnDescription> named =
          described.values().stream().filter(column -> numbers.containsKey(column.name())).toList();
      if (named.stream().allMatch(was -> was.number() == numbers.getOrDefault(was.name(), 0))) {
        return;
      }
      current.clear();
      described.clear();
      for (ColumnDescription column : named) {
        int number = requireNonNull(numbers.get(column.name()));
        described.put(number, column);
        current.computeIfAbsent(number, key -> stored.get(column.number()));
      }
    }

    Evolution to(TableDescription table, int serverVersion) {
      List<ColumnDescription> streamed =
          table.columns().stream().filter(column -> column.streams(serverVersion)).toList();
      Map<String, String> names = names(streamed);
      Map<Integer, Column> wanted = new LinkedHashMap<>();
      streamed.forEach(
          column ->
              wanted.put(
                  column.number(), follow(column, requireNonNull(names.get(column.name())))));

      List<Column> columns = new ArrayList<>();
      for (Column column : shape.columns()) {
        Column successor = wanted.get(column.number());
        boolean lasts = successor != null && successor.since() == column.since();
        if (lasts) {
          columns.add(requireNonNull(successor));
        } else {
          columns.add(column.until() == 0 ? end(column) : column);
        }
      }
      wanted.values().stream().filter(column -> column.since() == next).forEach(columns::add);

      // Without all of its key, a table can still be mirrored as one that has none.
      boolean hasKey =
          table.key().stream()
              .map(wanted::get)
              .allMatch(column -> column != null && column.type().tellsValuesApart());
      List<Integer> key = hasKey ? table.key() : List.of();
      List<Shape.Version> versions = new ArrayList<>(shape.versions());
      boolean hasLeaf = table.partitioned() || wanted.isEmpty();
      if (versions.isEmpty()
          || columns.stream().anyMatch(column -> column.since() == next || column.until() == next)
          || !key.equals(shape.version(shape.current()).key())) {
        versions.add(new Shape.Version(key, exactId(wanted.values()), hasLeaf));
      }
      return new Evolution(
          new Shape(List.copyOf(columns), List.copyOf(versions), nextId), needsCopy);
    }

    /** Columns that were not renamed keep their lake names. */
    private Map<String, String> names(List<ColumnDescription> columns) {
      Map<String, String> earlier = new HashMap<>();
      for (ColumnDescription column : columns) {
        Column old = current.get(column.number());
        if (old != null && old.sourceName().equals(column.name())) {
          earlier.put(column.name(), old.name());
        }
      }
      return LakeNames.chooseFields(
          columns.stream().map(ColumnDescription::name).toList(),
          earlier,
          LakeNames.RESERVED_COLUMNS);
    }

    /** The changelog goes on having the column, so its fields' names must not clash either. */
    private Column end(Column column) {
      ColumnDescription was = described.get(column.number());
      if (was == null || !column.equals(current.get(column.number()))) {
        return column.endedAt(next);
      }
      return new Column(
          column.number(),
          column.sourceName(),
          column.name(),
          isChosen(column, was)
              ? column.type()
              : FieldNames.follow(was.type(), was.type(), column.type()),
          column.since(),
          next,
          column.changelogId(),
          column.targetId(),
          column.origin(),
          column.initial());
    }

    private Column follow(ColumnDescription column, String name) {
      Column old = current.get(column.number());
      ColumnDescription was = described.get(column.number());
      ValueType wanted = chosen.get(column.number());
      if (old == null || was == null) {
        // A column that existed without streaming has values that the lake never saw.
        needsCopy |= was != null;
        return begin(
            column, name, wanted == null ? ValueTypes.of(column.type()) : wanted, null, false);
      } else if (wanted != null || isChosen(old, was)) {
        return followChosen(
            column, name, old, was, wanted == null ? ValueTypes.of(column.type()) : wanted);
      }
      ValueType type = FieldNames.follow(column.type(), was.type(), old.type());
      ValueTypes.Follow follow = ValueTypes.follow(was.type(), column.type());
      needsCopy |= follow == ValueTypes.Follow.COPY;
      if (type.equals(old.type()) && follow != ValueTypes.Follow.CONVERTED) {
        return old.number() == column.number()
            ? old.named(column.name(), name)
            : begin(column, name, type, old, true);
      }
      needsCopy |= follow == ValueTypes.Follow.SAME;
      return begin(column, name, type, old, follow == ValueTypes.Follow.PROMOTED);
    }

    private static boolean isChosen(Column column, ColumnDescription described) {
      return !column
              .type()
              .equals(FieldNames.follow(described.type(), described.type(), column.type()))
          && (column.type().fields().isEmpty()
              || column.type().kind() != ValueTypes.of(described.type()).kind());
    }

    /** A mask has no predecessor, or the change feed would show the old values under its name. */
    private Column followChosen(
        ColumnDescription column, String name, Column old, ColumnDescription was, ValueType type) {
      boolean same = type.equals(old.type());
      ValueTypes.Follow follow = ValueTypes.follow(was.type(), column.type());
      needsCopy |=
          !same
              || follow == ValueTypes.Follow.COPY
              || (follow == ValueTypes.Follow.CONVERTED && type.kind() == ValueType.Kind.STRING);
      if (same && old.number() == column.number()) {
        return old.named(column.name(), name);
      }
      return begin(
          column, name, type, Objects.equals(type.mask(), old.type().mask()) ? old : null, same);
    }

    private Column begin(
        ColumnDescription column,
        String name,
        ValueType type,
        @Nullable Column predecessor,
        boolean keepsField) {
      int id = nextId;
      nextId += 2 + type.nestedIds();
      return new Column(
          column.number(),
          column.name(),
          name,
          type,
          next,
          0,
          id,
          keepsField ? requireNonNull(predecessor).targetId() : id,
          predecessor == null ? id : predecessor.origin(),
          predecessor == null && type.mask() == null && !current.containsKey(column.number())
              ? column.missingValue()
              : null);
    }

    /** Readers fail on a struct of which an old file has no field, so that gets a new id. */
    private int exactId(Collection<Column> columns) {
      List<Column> inexact =
          columns.stream().filter(column -> column.type().canBeInexact()).toList();
      if (inexact.isEmpty()) {
        return 0;
      }
      int id = shape.versions().isEmpty() ? 0 : shape.version(shape.current()).exactId();
      int first = shape.versions().stream().map(Shape.Version::exactId).toList().indexOf(id) + 1;
      Set<Integer> inEveryFile =
          shape.columnsAt(first).stream().map(Column::targetId).collect(toSet());
      return id != 0 && inexact.stream().anyMatch(column -> inEveryFile.contains(column.targetId()))
          ? id
          : nextId++;
    }
  }
}
