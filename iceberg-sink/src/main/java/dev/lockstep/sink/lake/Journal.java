package dev.lockstep.sink.lake;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.core.error.LockstepException;
import dev.lockstep.sink.parquet.FileSettings;
import dev.lockstep.sink.parquet.Row;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DateTimeUtil;
import org.jspecify.annotations.Nullable;

/**
 * A table of numbered JSON documents, to which each can be added only after its predecessor. That
 * makes it a commit point on any catalog, and a fence against a stale job.
 */
public final class Journal<T> {
  private static final String LATEST_PROPERTY = "lockstep.latest";
  private static final String FILE_PROPERTY = "lockstep.latest-file";

  /** Changes with each rewrite of the documents, which outdates those in memory. */
  private static final String EDITION_PROPERTY = "lockstep.edition";

  private static final int TRIM_EVERY = 8;
  private static final Types.NestedField NUMBER =
      Types.NestedField.required(1, "number", Types.LongType.get());
  private static final Types.NestedField WRITTEN_AT =
      Types.NestedField.required(2, "written_at", Types.TimestampType.withZone());
  private static final Schema SCHEMA =
      new Schema(
          NUMBER, WRITTEN_AT, Types.NestedField.required(3, "document", Types.StringType.get()));

  private final Lake lake;
  private final OwnTable own;
  private final RowCodec<T> codec;
  private RowCodec.@Nullable Decoded<T> newest;
  private String edition = "";

  Journal(Lake lake, TableIdentifier id, RowCodec<T> codec) {
    this.lake = lake;
    this.own = new OwnTable(lake, id);
    this.codec = codec;
  }

  public TableIdentifier id() {
    return own.id();
  }

  /** The table as it was last seen. It is created if need be. */
  public Table table() {
    return own.create(SCHEMA);
  }

  /** The newest document. Costs one catalog call while there is no newer one. */
  public synchronized Optional<T> latest() {
    return newest(refresh()).map(RowCodec.Decoded::document);
  }

  /** An earlier document, unless it has been trimmed. */
  public synchronized Optional<T> get(long number) {
    if (newest != null && codec.numberOf(newest.document()) == number) {
      return Optional.of(newest.document());
    }
    return refresh() < number ? Optional.empty() : read(number).map(RowCodec.Decoded::document);
  }

  /** The number of the document that was the newest at a time, unless it has been trimmed. */
  public synchronized OptionalLong numberAt(Instant time) {
    long micros = DateTimeUtil.microsFromInstant(time);
    return refresh() < 0
        ? OptionalLong.empty()
        : ParquetFiles.plan(table(), Expressions.lessThanOrEqual(WRITTEN_AT.name(), micros))
            .stream()
            .mapToLong(task -> lastNumberIn(task.file(), micros))
            .max();
  }

  /** Lockstep's own files have one row each, but another tool may have merged them. */
  private long lastNumberIn(DataFile file, long writtenBy) {
    long[] last = {FileStatistics.lowest(file, NUMBER)};
    if (file.recordCount() > 1) {
      ParquetFiles.read(
          table().io(),
          file,
          new Schema(NUMBER, WRITTEN_AT),
          row -> {
            if (row.get(1, Long.class) <= writtenBy) {
              last[0] = Math.max(last[0], row.get(0, Long.class));
            }
          });
    }
    return last[0];
  }

  /** The document that was the newest at this time, if it is still kept. */
  public synchronized Optional<T> at(Instant time) {
    OptionalLong number = numberAt(time);
    return number.isPresent() ? get(number.getAsLong()) : Optional.empty();
  }

  /** Adds the next document, and may trim those before {@code keepFrom}. */
  public synchronized void append(T document, long keepFrom) {
    newest = TableEdit.retrying(() -> appendOnce(document, keepFrom));
  }

  private RowCodec.Decoded<T> appendOnce(T document, long keepFrom) {
    long number = codec.numberOf(document);
    long latest = refresh();
    if (latest >= 0 && latest != number - 1) {
      throw LockstepException.external(
          id() + " is at " + latest + ", and this job was about to write " + number,
          "run only one job for each mirror",
          null);
    }
    T base = newest(latest).map(RowCodec.Decoded::base).orElse(null);
    RowCodec.Stored stored = codec.write(document, base);
    TableEdit edit = new TableEdit(table());
    DataFile file =
        ParquetFiles.write(
            new FileSettings(edit.newFile(), edit.metadata().schema()).withoutBounds("document"),
            List.of(Row.of(number, DateTimeUtil.microsFromInstant(Instant.now()), stored.json())));
    OverwriteFiles write = SameThread.runs(edit.table().newOverwrite()).addFile(file);
    if (number % TRIM_EVERY == 0 && latest >= 0) {
      needlessBefore(Math.min(keepFrom, latest)).forEach(write::deleteFile);
    }
    write.commit();
    edit.setProperty(LATEST_PROPERTY, number);
    edit.setProperty(FILE_PROPERTY, FileStatistics.toJson(file));
    lake.housekeeping().commitThinned(edit);
    return new RowCodec.Decoded<>(document, stored.whole() ? document : requireNonNull(base));
  }

  /** The files of earlier documents, but for the one that this document is a difference from. */
  private List<DataFile> needlessBefore(long number) {
    long base = read(number).map(found -> codec.numberOf(found.base())).orElse(-1L);
    return base < 0
        ? List.of()
        : ParquetFiles.plan(table(), Expressions.lessThan(NUMBER.name(), number)).stream()
            .map(FileScanTask::file)
            .filter(file -> FileStatistics.highest(file, NUMBER) < number)
            .filter(
                file ->
                    FileStatistics.highest(file, NUMBER) < base
                        || FileStatistics.lowest(file, NUMBER) > base)
            .toList();
  }

  /**
   * Edits the kept documents in place, up to a number.
   *
   * @param change edits a document's JSON, and returns whether it did
   */
  public synchronized void rewrite(long upTo, Predicate<JsonNode> change) {
    TableEdit.retrying(
        () -> {
          long latest = refresh();
          if (latest < 0) {
            return latest;
          }
          TableEdit edit = new TableEdit(table());
          for (DataFile file :
              JsonRows.rewrite(
                  edit, 2, (row, json) -> row.get(0, Long.class) <= upTo && change.test(json))) {
            edit.setProperty(EDITION_PROPERTY, edit.metadata().lastSequenceNumber());
            if (FileStatistics.highest(file, NUMBER) == latest) {
              edit.setProperty(FILE_PROPERTY, FileStatistics.toJson(file));
            }
          }
          edit.commit();
          return latest;
        });
  }

  /** The table's properties as they are now, or none if there is no table. */
  public synchronized Map<String, String> properties() {
    refresh();
    return lastSeenProperties();
  }

  synchronized Map<String, String> lastSeenProperties() {
    return own.lastSeen().map(Table::properties).orElse(Map.of());
  }

  /** Commits a change of the table's properties, which must be one that can be made twice. */
  public synchronized void changeProperties(Consumer<TableEdit> change) {
    TableEdit.retrying(
        () -> {
          refresh();
          TableEdit edit = new TableEdit(table());
          change.accept(edit);
          edit.commit();
          return edit;
        });
  }

  /** Returns the number of the newest document, or -1. */
  private long refresh() {
    Map<String, String> properties = own.current().map(Table::properties).orElse(Map.of());
    if (!edition.equals(properties.getOrDefault(EDITION_PROPERTY, ""))) {
      edition = properties.getOrDefault(EDITION_PROPERTY, "");
      newest = null;
    }
    return Long.parseLong(properties.getOrDefault(LATEST_PROPERTY, "-1"));
  }

  private Optional<RowCodec.Decoded<T>> newest(long number) {
    if (number >= 0 && (newest == null || codec.numberOf(newest.document()) != number)) {
      newest = readLatest(number).or(() -> read(number)).orElseThrow(() -> lacks(number));
    }
    return number < 0 ? Optional.empty() : Optional.ofNullable(newest);
  }

  /** Spares the manifests, unless another tool has compacted the file away. */
  private Optional<RowCodec.Decoded<T>> readLatest(long number) {
    try {
      return Optional.ofNullable(table().properties().get(FILE_PROPERTY))
          .flatMap(file -> find(number, FileStatistics.fromJson(file)));
    } catch (NotFoundException e) {
      return Optional.empty();
    }
  }

  private Optional<RowCodec.Decoded<T>> read(long number) {
    return ParquetFiles.plan(table(), Expressions.equal(NUMBER.name(), number)).stream()
        .flatMap(task -> find(number, task.file()).stream())
        .findFirst();
  }

  private Optional<RowCodec.Decoded<T>> find(long number, DataFile file) {
    List<String> found = new ArrayList<>();
    ParquetFiles.read(
        table().io(),
        file,
        SCHEMA,
        row -> {
          if (row.get(0, Long.class) == number) {
            found.add(row.get(2, String.class));
          }
        });
    return found.stream()
        .findFirst()
        .map(json -> codec.read(json, "row " + number + " of " + id(), this::base));
  }

  private T base(long number) {
    return newest != null && codec.numberOf(newest.base()) == number
        ? newest.base()
        : read(number).orElseThrow(() -> lacks(number)).document();
  }

  private NotFoundException lacks(long number) {
    return new NotFoundException("%s lacks its row %s", id(), number);
  }
}
