package dev.lockstep.sink.lake;

import static java.util.stream.Collectors.groupingBy;

import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Mark;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.sink.parquet.Row;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DateTimeUtil;
import org.jspecify.annotations.Nullable;

/**
 * The table that makes a batch visible to every live view at once.
 *
 * <p>It is rewritten whole at each batch, so that a view reads one small file. A row takes effect a
 * little after it is written: an engine that loads the table anew for each view of a query still
 * finds the same rows in effect, as it reads its clock only once.
 */
public final class Watermarks {
  private static final String BATCH_PROPERTY = "lockstep.batch";

  /** How far behind a query's clock may be before the row that it needs is gone, and it fails. */
  private static final Duration SUPERSEDED_ROWS_LAST = Duration.ofMinutes(2);

  private static final Schema SCHEMA =
      new Schema(
          Types.NestedField.required(1, "tbl", Types.IntegerType.get()),
          Types.NestedField.required(2, "batch", Types.LongType.get()),
          Types.NestedField.required(3, "total", Types.LongType.get()),
          Types.NestedField.required(4, "epoch", Types.LongType.get()),
          Types.NestedField.required(5, "visible_at", Types.TimestampType.withZone()),
          Types.NestedField.optional(6, "refusal", Types.StringType.get()));

  /**
   * One row.
   *
   * @param refusal what a view that cannot reach the mark says, if its table is not live
   */
  public record Watermark(int table, Mark mark, Instant visibleAt, @Nullable String refusal) {}

  /**
   * The whole table.
   *
   * @param batch the last batch that was published
   * @param rows by table id, oldest first
   */
  public record Published(long batch, Map<Integer, List<Watermark>> rows) {
    public static final Published NONE = new Published(0, Map.of());

    /** A table's newest mark, visible yet or not. */
    public Mark newest(int table) {
      return visible(table, Instant.MAX).orElse(Mark.START);
    }

    /** The mark that a live view reads up to at this time. */
    public Optional<Mark> visible(int table, Instant time) {
      return of(table)
          .filter(row -> !row.visibleAt().isAfter(time))
          .reduce((earlier, later) -> later)
          .map(Watermark::mark);
    }

    /** Whether a query that began at this time, or begins later, may find a table in an epoch. */
    public boolean showsEpoch(int table, long epoch, Instant since) {
      long first = visible(table, since).orElse(Mark.START).epoch();
      return epoch >= first && of(table).anyMatch(row -> row.mark().epoch() == epoch);
    }

    /** From when a table is in an epoch or a later one, if that has been published. */
    public Optional<Instant> reachesEpoch(int table, long epoch) {
      return of(table)
          .filter(row -> row.mark().epoch() >= epoch)
          .map(Watermark::visibleAt)
          .findFirst();
    }

    public Optional<String> refusal(int table) {
      return of(table).findFirst().map(Watermark::refusal);
    }

    private Stream<Watermark> of(int table) {
      return rows.getOrDefault(table, List.of()).stream();
    }

    /** When all of it is in effect. */
    public Instant visibleAt() {
      return rows.values().stream()
          .flatMap(List::stream)
          .map(Watermark::visibleAt)
          .max(Comparator.naturalOrder())
          .orElse(Instant.EPOCH);
    }
  }

  private final Lake lake;
  private final OwnTable own;
  private Published cached = Published.NONE;

  public Watermarks(Lake lake) {
    this.lake = lake;
    this.own = new OwnTable(lake, lake.watermarksId());
  }

  public synchronized Published read() {
    Table table = own.current().orElse(null);
    if (table == null) {
      return Published.NONE;
    }

    long batch = Long.parseLong(table.properties().getOrDefault(BATCH_PROPERTY, "0"));
    if (batch != cached.batch()) {
      List<Watermark> rows = new ArrayList<>();
      for (FileScanTask task : ParquetFiles.plan(table, Expressions.alwaysTrue())) {
        ParquetFiles.read(table.io(), task.file(), SCHEMA, row -> rows.add(parse(row)));
      }
      cached = published(batch, rows);
    }
    return cached;
  }

  /**
   * Makes a batch visible after the delay, unless a later one is. Its changelogs must be whole.
   *
   * @param refusals by table id
   */
  public synchronized Published publish(
      Batch batch, Duration delay, Map<Integer, String> refusals) {
    Table target = create();
    return TableEdit.retrying(
        () -> {
          Published before = read();
          if (before.batch() >= batch.number()) {
            return before;
          }
          List<Watermark> rows = nextRows(before, batch, delay, refusals);
          TableEdit edit = new TableEdit(target);
          var overwrite =
              SameThread.runs(edit.table().newOverwrite())
                  .overwriteByRowFilter(Expressions.alwaysTrue());
          if (!rows.isEmpty()) {
            overwrite.addFile(edit.write(rows.stream().map(Watermarks::format).toList()));
          }
          overwrite.commit();
          edit.setProperty(BATCH_PROPERTY, batch.number());
          lake.housekeeping().commitThinned(edit);
          cached = published(batch.number(), rows);
          return cached;
        });
  }

  /** Creates the table or its missing columns, which views name before a batch is published. */
  public synchronized Table create() {
    Table table = own.create(SCHEMA);
    if (table.schema().columns().size() < SCHEMA.columns().size()) {
      TableEdit.retrying(
          () -> {
            table.refresh();
            TableEdit edit = new TableEdit(table);
            edit.setSchema(SCHEMA);
            edit.commit();
            return edit;
          });
      table.refresh();
    }
    return table;
  }

  private static List<Watermark> nextRows(
      Published before, Batch batch, Duration delay, Map<Integer, String> refusals) {
    Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
    // Hosts' clocks differ, and a later batch must never show before an earlier one.
    Instant visibleAt = Collections.max(List.of(now.plus(delay), before.visibleAt()));
    Instant horizon = now.minus(SUPERSEDED_ROWS_LAST);
    List<Watermark> rows = new ArrayList<>();
    for (MirroredTable table : batch.end().tables()) {
      List<Watermark> old = before.rows().getOrDefault(table.id(), List.of());
      String refusal = refusals.get(table.id());
      for (int i = 0; i < old.size(); i++) {
        if (i == old.size() - 1 || old.get(i + 1).visibleAt().isAfter(horizon)) {
          rows.add(new Watermark(table.id(), old.get(i).mark(), old.get(i).visibleAt(), refusal));
        }
      }
      if (!batch.mark(table).equals(before.newest(table.id()))) {
        rows.add(new Watermark(table.id(), batch.mark(table), visibleAt, refusal));
      }
    }
    return rows;
  }

  private static Published published(long batch, List<Watermark> rows) {
    return new Published(
        batch,
        rows.stream()
            .sorted(Comparator.comparingLong(row -> row.mark().batch()))
            .collect(groupingBy(Watermark::table)));
  }

  private static Watermark parse(StructLike row) {
    return new Watermark(
        row.get(0, Integer.class),
        new Mark(row.get(1, Long.class), row.get(2, Long.class), row.get(3, Long.class)),
        Instant.EPOCH.plus(row.get(4, Long.class), ChronoUnit.MICROS),
        row.get(5, String.class));
  }

  private static Row format(Watermark row) {
    Mark mark = row.mark();
    return Row.of(
        row.table(),
        mark.batch(),
        mark.total(),
        mark.epoch(),
        DateTimeUtil.microsFromInstant(row.visibleAt()),
        row.refusal());
  }
}
