package dev.lockstep.sink.lake;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.encryption.EncryptionManager;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/**
 * Several changes to a table that land in one commit, and only on the very state that they were
 * made from.
 *
 * <p>Iceberg's own transactions cannot do this. They replay their changes on top of a concurrent
 * commit, which would let a stale job write a batch twice, and in doing so they lose a schema whose
 * field ids were chosen by hand.
 */
public final class TableEdit {
  private static final int ATTEMPTS = 20;

  private final TableOperations real;
  private final TableMetadata base;
  private final Table staged;
  private final List<String> written = new CopyOnWriteArrayList<>();
  private TableMetadata current;

  public TableEdit(Table table) {
    this.real = ((HasTableOperations) table).operations();
    this.base = real.current();
    this.current = base;
    this.staged = new BaseTable(new Staging(), table.name(), new NoReports());
  }

  /** Runs work that decides and commits, again for as long as another commit gets in between. */
  public static <T> T retrying(Supplier<T> work) {
    for (int attempt = 1; ; attempt++) {
      try {
        return work.get();
      } catch (CommitFailedException e) {
        if (attempt == ATTEMPTS) {
          throw e;
        }
      }
    }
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

  /** Makes this the schema, with its field ids as they are. */
  public void setSchema(Schema schema) {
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
   * checks that only for an edit that adds a snapshot.
   */
  public void commit() {
    try {
      real.commit(base, current);
    } catch (CommitFailedException e) {
      written.forEach(real.io()::deleteFile);
      throw e;
    }
  }

  /**
   * Makes a data file share the fate of the edit's manifests, which go if the commit is refused.
   */
  public DataFile own(DataFile file) {
    written.add(file.location());
    return file;
  }

  private final class Staging implements TableOperations {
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
    public FileIO io() {
      return real.io();
    }

    @Override
    public EncryptionManager encryption() {
      return real.encryption();
    }

    @Override
    public String metadataFileLocation(String fileName) {
      String location = real.metadataFileLocation(fileName);
      written.add(location);
      return location;
    }

    @Override
    public LocationProvider locationProvider() {
      return real.locationProvider();
    }
  }
}
