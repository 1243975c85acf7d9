package dev.lockstep.sink.lake;

import static java.util.Objects.requireNonNull;

import dev.lockstep.sink.parquet.FileSettings;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.util.Tasks;

/**
 * Several changes to a table that land in one commit, and only on the very state that they were
 * made from.
 *
 * <p>Iceberg's own transactions cannot do this. They replay their changes on top of a concurrent
 * commit, which would let a stale job write a batch twice, and in doing so they lose a schema whose
 * field ids were chosen by hand. They also take a refusal at its word, and delete their manifests.
 * But a client that lost an answer sends the commit again, and is refused because it has landed. So
 * every commit that writes files goes through here, where only the table itself is believed.
 */
public final class TableEdit {
  /** The format of Iceberg's that has deletion vectors, initial defaults and variants. */
  public static final int FORMAT_3 = 3;

  private static final int RETRIES_AFTER_CONFLICTS = 20;
  private static final int RETRIES_AFTER_FAILURES = 3;
  private static final long NO_DEADLINE = Long.MAX_VALUE;
  private static final Pattern FILE_NAME = Pattern.compile("/lockstep-after(\\d{1,18})-[^/]*$");

  private final TableOperations real;
  private final TableMetadata base;
  private final Table staged;
  private final List<String> written = new CopyOnWriteArrayList<>();
  private TableMetadata current;
  private Runnable cleanUp = () -> {};

  public TableEdit(Table table) {
    this.real = ((HasTableOperations) table).operations();
    this.base = real.current();
    this.current = base;
    this.staged = new BaseTable(new Staging(), table.name(), new NoReports());
  }

  /** Runs work that decides and commits, again for as long as another commit gets in between. */
  public static <T> T retrying(Supplier<T> work) {
    AtomicReference<T> result = new AtomicReference<>();
    Tasks.foreach(work)
        .retry(RETRIES_AFTER_CONFLICTS)
        .exponentialBackoff(2, 500, NO_DEADLINE, 2)
        .onlyRetryOn(CommitFailedException.class)
        .run(attempt -> result.set(attempt.get()));
    return requireNonNull(result.get());
  }

  /**
   * The sequence number that an edit was made from, if this is one of its files. Once the table has
   * passed that number, the edit has landed or never will.
   */
  public static OptionalLong baseOfFile(String location) {
    Matcher name = FILE_NAME.matcher(location);
    return name.find() ? OptionalLong.of(Long.parseLong(name.group(1))) : OptionalLong.empty();
  }

  /** The table with the changes so far. What is committed to it is staged. */
  public Table table() {
    return staged;
  }

  public TableMetadata metadata() {
    return current;
  }

  public void change(Consumer<TableMetadata.Builder> change) {
    TableMetadata.Builder builder = TableMetadata.buildFrom(current);
    change.accept(builder);
    current = builder.build();
  }

  /** Makes this the schema, with its field ids as they are, in a format that has its types. */
  public void setSchema(Schema schema) {
    if (current.formatVersion() < FORMAT_3
        && schema.columns().stream().anyMatch(field -> field.type().isVariantType())) {
      change(builder -> builder.upgradeFormatVersion(FORMAT_3));
    }
    if (!current.schema().sameSchema(schema)) {
      int lastId = Math.max(current.lastColumnId(), schema.highestFieldId());
      change(builder -> builder.setCurrentSchema(schema, lastId));
    }
  }

  public void setProperty(String key, Object value) {
    change(builder -> builder.setProperties(Map.of(key, value.toString())));
  }

  /**
   * Commits, or throws {@link CommitFailedException} if the table has moved on. A REST catalog
   * checks that only for an edit that adds a snapshot. An edit that adds none may have landed all
   * the same, so it must be one that can be made twice.
   */
  public void commit() {
    if (!current.equals(base)) {
      Tasks.foreach(this)
          .retry(RETRIES_AFTER_FAILURES)
          .exponentialBackoff(100, 1000, NO_DEADLINE, 2)
          .stopRetryOn(CommitFailedException.class)
          .run(TableEdit::send);
    }
  }

  private void send() {
    try {
      real.commit(base, current);
    } catch (RuntimeException failure) {
      TableMetadata now = refreshAfter(failure);
      if (addedTo(base, current).anyMatch(ours -> now.snapshot(ours.snapshotId()) != null)) {
        return;
      }
      // After any other failure the commit may still be on its way.
      if (failure instanceof CommitFailedException && isAbsentFrom(now)) {
        written.forEach(real.io()::deleteFile);
        cleanUp.run();
      }
      throw failure;
    }
  }

  private TableMetadata refreshAfter(RuntimeException failure) {
    try {
      return real.refresh();
    } catch (RuntimeException unreadable) {
      throw failure instanceof CommitFailedException
          ? new CommitStateUnknownException(unreadable)
          : failure;
    }
  }

  /**
   * A snapshot that is missing may have landed and expired, with its files living on in later ones.
   * It never landed if its sequence number is still free, or is another snapshot's.
   */
  private boolean isAbsentFrom(TableMetadata now) {
    return now.lastSequenceNumber() == base.lastSequenceNumber()
        || addedTo(base, now)
            .anyMatch(other -> other.sequenceNumber() == base.nextSequenceNumber());
  }

  private static Stream<Snapshot> addedTo(TableMetadata earlier, TableMetadata later) {
    return later.snapshots().stream()
        .filter(snapshot -> snapshot.sequenceNumber() > earlier.lastSequenceNumber());
  }

  /** A new Parquet file that shares the fate of the edit's manifests, which go if it is refused. */
  public OutputFile newFile() {
    OutputFile file = ParquetFiles.newFile(staged, label() + "-");
    written.add(file.location());
    return file;
  }

  /** Writes a few rows as such a file, for the caller to add. */
  public DataFile write(List<? extends StructLike> rows) {
    return ParquetFiles.write(new FileSettings(newFile(), current.schema()), rows);
  }

  boolean addsSnapshot() {
    return current.lastSequenceNumber() > base.lastSequenceNumber();
  }

  private String label() {
    return "after" + base.lastSequenceNumber();
  }

  /** Sets what else to delete once it is certain that the commit has not landed. */
  public void ifRefused(Runnable deletion) {
    cleanUp = deletion;
  }

  private final class Staging extends ForwardingOperations {
    Staging() {
      super(real);
    }

    @Override
    public TableMetadata current() {
      return current;
    }

    @Override
    public TableMetadata refresh() {
      return current;
    }

    @Override
    public void commit(TableMetadata from, TableMetadata to) {
      current = to;
    }

    @Override
    public String metadataFileLocation(String fileName) {
      String location =
          real.metadataFileLocation(
              TableFolder.PREFIX + label() + TableFolder.of(staged).mark() + "-" + fileName);
      written.add(location);
      return location;
    }
  }
}
