package dev.lockstep.cli.query;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.Shape;
import dev.lockstep.sink.lake.ChangelogSchema;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.InclusiveMetricsEvaluator;
import org.apache.iceberg.types.Types;

/**
 * The part of a relation that a query reads.
 *
 * @param fields the ids of its top-level columns
 * @param filter true of every row that matters, by the relation's own column names
 * @param rows any so many of its rows will do
 */
record Need(Set<Integer> fields, Expression filter, long rows) {
  Need(Set<Integer> fields, Expression filter) {
    this(fields, filter, Long.MAX_VALUE);
  }

  static Need allOf(Schema schema) {
    return new Need(
        schema.columns().stream().map(Types.NestedField::fieldId).collect(toSet()),
        Expressions.alwaysTrue());
  }

  /** For a relation that a query names twice. */
  Need or(Need other) {
    return new Need(with(other.fields).fields, Expressions.or(filter, other.filter));
  }

  Need with(Collection<Integer> more) {
    return new Need(Stream.concat(fields.stream(), more.stream()).collect(toSet()), filter, rows);
  }

  /** For rows of which so many may turn out to be deleted. */
  Need sparing(long deleted) {
    return new Need(fields, filter, Math.min(rows, Long.MAX_VALUE - deleted) + deleted);
  }

  /** What a view with this need reads of its table's changelog. */
  Need ofChangelog(Shape shape) {
    boolean exact = fields.contains(shape.version(shape.current()).exactId());
    Set<Integer> origins =
        shape.columnsAt(shape.current()).stream()
            .filter(
                column ->
                    fields.contains(column.targetId()) || (exact && column.type().canBeInexact()))
            .map(Column::origin)
            .collect(toSet());
    Set<Integer> ids =
        ChangelogSchema.OWN.stream()
            .map(Types.NestedField::fieldId)
            .collect(toCollection(HashSet::new));
    shape.columns().stream()
        .filter(column -> origins.contains(column.origin()))
        .forEach(column -> ids.addAll(List.of(column.changelogId(), column.changelogId() + 1)));
    return new Need(ids, Expressions.alwaysTrue());
  }

  /** The files whose statistics allow a row that matters. */
  List<FileScanTask> select(Schema schema, List<FileScanTask> tasks) {
    InclusiveMetricsEvaluator evaluator = new InclusiveMetricsEvaluator(schema, filter);
    return tasks.stream().filter(task -> evaluator.eval(task.file())).toList();
  }

  /** The first of these files, up to the one that gives enough rows. */
  List<FileScanTask> enoughOf(List<FileScanTask> tasks) {
    int taken = 0;
    for (long found = 0; found < rows && taken < tasks.size(); taken++) {
      FileScanTask task = tasks.get(taken);
      found +=
          Math.max(
              0,
              task.file().recordCount()
                  - task.deletes().stream().mapToLong(DeleteFile::recordCount).sum());
    }
    return tasks.subList(0, taken);
  }
}
