package dev.lockstep.sink.targets;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.name.LakeName;
import dev.lockstep.sink.lake.Lake;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** Finds history tables, which follow their targets' names and are parked when those are. */
public final class HistoryTables {
  private static final String TABLE_PROPERTY = "lockstep.history-of";

  private final Lake lake;

  public HistoryTables(Lake lake) {
    this.lake = lake;
  }

  /**
   * @param name its target's, as the last round recorded it
   */
  public Optional<Table> find(int id, @Nullable LakeName name) {
    return named(id, name).or(() -> lake.find(lake.parkedHistoryId(id)));
  }

  /** A new one is empty, until its first apply gives it its columns. */
  public Table open(int id, @Nullable LakeName name) {
    return find(id, name)
        .orElseGet(
            () -> {
              Map<String, String> properties = new HashMap<>(lake.ownership());
              properties.put(TABLE_PROPERTY, Integer.toString(id));
              return lake.findOrCreate(
                  name == null ? lake.parkedHistoryId(id) : free(name), new Schema(), properties);
            });
  }

  public void park(int id, LakeName name) {
    if (named(id, name).isPresent()) {
      lake.rename(name.history(), lake.parkedHistoryId(id));
    }
  }

  public void unpark(int id, LakeName name) {
    if (lake.catalog().tableExists(lake.parkedHistoryId(id)) && named(id, name).isEmpty()) {
      lake.ensureNamespace(name.history().namespace());
      lake.rename(lake.parkedHistoryId(id), free(name));
    }
  }

  private TableIdentifier free(LakeName name) {
    if (lake.catalog().tableExists(name.history())) {
      throw LockstepException.refused(
          "another table has the name " + name.history() + ", which its history needs",
          "rename or drop that one, or give this table another lake-name");
    }
    return name.history();
  }

  private Optional<Table> named(int id, @Nullable LakeName name) {
    if (name == null || !lake.catalog().tableExists(name.history())) {
      return Optional.empty();
    }
    return Optional.of(lake.load(name.history()))
        .filter(
            table ->
                lake.owns(table.properties())
                    && Integer.toString(id).equals(table.properties().get(TABLE_PROPERTY)));
  }
}
