package dev.lockstep.postgres.copy;

import static java.util.stream.Collectors.joining;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.runtime.RowLimit;
import dev.lockstep.core.source.ColumnDescription;
import dev.lockstep.core.state.Column;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.value.Cells;
import dev.lockstep.core.value.CopyText;
import dev.lockstep.core.value.MaskKey;
import dev.lockstep.core.value.ValueParser;
import dev.lockstep.ddl.Planning;
import dev.lockstep.ddl.RowFilters;
import dev.lockstep.ddl.Sql;
import dev.lockstep.postgres.sql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/**
 * Reads one leaf's rows, for a copy and for {@code verify}. A query can read a range of pages, but
 * it is planned, which {@link Planning} may forbid. A plain COPY is never planned, but reads the
 * whole leaf and cannot name a generated column.
 *
 * @param leaf its name as SQL
 * @param planned whether it is read by queries
 * @param filter the condition that its rows must meet, which only a planned reader has
 */
public record LeafReader(
    String leaf, List<Column> columns, boolean planned, @Nullable String filter) {
  /** What a reader needs to follow a table's rules. */
  public record Rules(String publication, MaskKey maskKey) {}

  /** Takes rows, which are valid only during the call. */
  public interface Rows {
    void accept(Cells row, int bytes) throws SQLException;
  }

  /** Planning must not evaluate the table's constraints either. */
  private static final String SETTINGS =
      """
      SELECT set_config('constraint_exclusion', 'off', true), set_config('synchronize_seqscans', 'off', true),
        set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true),
        set_config('max_parallel_workers_per_gather', '0', true), set_config('lc_monetary', ?, true)""";

  /** Prepares a transaction for these statements. */
  public static void prepare(Connection reader, String moneyLocale) throws SQLException {
    Queries.text(reader, SETTINGS, moneyLocale);
  }

  /**
   * @param locked what {@link Planning#lock} returned before the reader's snapshot
   */
  public static LeafReader of(
      Connection reader, MirroredTable table, long oid, String name, boolean locked)
      throws SQLException {
    List<Column> columns = table.columns();
    Optional<String> hazard = Planning.hazard(reader, oid, locked);
    if (hazard.isPresent()
        && (columns.isEmpty() || hasGeneratedColumn(table) || table.rules().where() != null)) {
      throw LockstepException.refused(
          "only a query can read its columns, and " + hazard.get(),
          "have a superuser own that function and run `lockstep setup`, or leave its generated columns and its where out");
    }
    return new LeafReader(name, columns, hazard.isEmpty(), null);
  }

  /**
   * This reader under the publication's own filter, if the table has one. The leaf must be locked.
   */
  public LeafReader filtered(Connection reader, MirroredTable table, long oid, Rules rules)
      throws SQLException {
    if (table.rules().where() == null) {
      return this;
    }
    String stored =
        RowFilters.stored(reader, rules.publication(), oid)
            .orElseThrow(
                () ->
                    new SQLException(
                        "the publication has lost its row filter", RangeReader.TABLE_CHANGED));
    return new LeafReader(leaf, columns, planned, stored);
  }

  public String whole() {
    return planned ? where("true") : "COPY %s (%s) TO STDOUT".formatted(leaf, names());
  }

  /** The statement for some of the rows, which only a planned reader has. */
  String where(String condition) {
    // In this form the filter uses no index, which each range would read whole.
    String both = filter == null ? condition : "(%s) AND (%s) IS TRUE".formatted(condition, filter);
    return "COPY (SELECT %s FROM ONLY %s WHERE %s) TO STDOUT".formatted(names(), leaf, both);
  }

  /** Runs one of this reader's statements. */
  public void read(Connection reader, String statement, Rules rules, Rows rows)
      throws SQLException {
    ValueParser[] parsers =
        columns.stream()
            .map(column -> ValueParser.of(column.type(), rules.maskKey()))
            .toArray(ValueParser[]::new);
    CopyText fields = new CopyText(parsers.length);
    Cells cells = new Cells(parsers.length);
    CopyOut copy = reader.unwrap(PGConnection.class).getCopyAPI().copyOut(statement);
    for (byte[] line = copy.readFromCopy(); line != null; line = copy.readFromCopy()) {
      if (line.length > RowLimit.BYTES) {
        throw LockstepException.refused(
            RowLimit.exceededBy(line.length), "give the job more heap, or leave that column out");
      }
      byte[] row = line;
      RowLimit.handle(
          row.length,
          () -> {
            fields.split(row);
            for (int i = 0; i < parsers.length; i++) {
              cells.parse(i, parsers[i], row, fields.offset(i), fields.length(i));
            }
            rows.accept(cells, row.length);
          });
    }
  }

  private String names() {
    return columns.stream()
        .map(column -> Sql.identifier(column.sourceName()))
        .collect(joining(", "));
  }

  private static boolean hasGeneratedColumn(MirroredTable table) {
    List<Integer> read = table.columns().stream().map(Column::number).toList();
    return table.source().columns().stream()
        .filter(column -> read.contains(column.number()))
        .anyMatch(column -> column.generation() != ColumnDescription.Generation.NONE);
  }
}
