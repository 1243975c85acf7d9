package dev.lockstep.sink.targets;

import static java.util.Objects.requireNonNull;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.json.StoredDocument;
import dev.lockstep.core.json.StoredFormat;
import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.core.selection.TableLayout;
import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.Mark;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.sink.lake.DamagedFiles;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.lake.TableFolder;
import dev.lockstep.sink.part.Stores;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds targets, which change their names, and keeps in each the position of its rows. */
public final class Targets {
  /** Tags with this prefix keep the snapshots that views name, also from other tools' expiry. */
  public static final String PIN_PREFIX = "lockstep_pin_";

  private static final Logger LOG = LoggerFactory.getLogger(Targets.class);
  private static final String LOST_METADATA_HINT =
      "put that file back, or make a new target with lockstep resync";

  /** The keys of the properties that the config has set to place its files. */
  private static final String PLACED_PROPERTY = "lockstep.placed-by";

  private static final String POSITION_PROPERTY = "lockstep.position";
  private static final String COMMIT_PROPERTY = "lockstep.position-commit";

  /**
   * How far a target's rows have come. It is committed together with them.
   *
   * @param sequence every change up to this one is applied
   * @param version the table version that the rows have
   */
  @StoredDocument(name = "target-position")
  public record Position(Mark mark, long sequence, int version) {
    public static final Position START = new Position(Mark.START, 0, 1);
  }

  private final Lake lake;

  public Targets(Lake lake) {
    this.lake = lake;
  }

  /** A target is under the name that the last round recorded, or else parked under its id. */
  public Optional<Table> find(int id, @Nullable LakeName name) {
    return named(id, name).or(() -> parked(id));
  }

  /** Drops a target from the catalog if its metadata file is lost. Its other files stay. */
  public void dropIfUnreadable(int id, @Nullable LakeName name) {
    if (name != null) {
      dropEntryIfUnreadable(id, name.target());
    }
    dropEntryIfUnreadable(id, lake.parkedId(id));
  }

  private void dropEntryIfUnreadable(int id, TableIdentifier entry) {
    try {
      lake.catalog().loadTable(entry);
    } catch (RuntimeException e) {
      if (hasLostMetadata(id, e)) {
        LOG.warn("dropping {} from the catalog, as its metadata file is lost", entry);
        lake.drop(entry, false);
      } else if (!(e instanceof NoSuchTableException)) {
        throw e;
      }
    }
  }

  private boolean hasLostMetadata(int id, RuntimeException failure) {
    String folder =
        Pattern.quote("/" + lake.namespace())
            + "(\\.db/|/|_)table_"
            + id
            + "([-_][^/]*)?/metadata/";
    return DamagedFiles.isLostMetadata(failure, Pattern.compile(folder));
  }

  /** A new target would have another identity, so a person chooses between that and a backup. */
  private RuntimeException explained(int id, RuntimeException failure) {
    if (!hasLostMetadata(id, failure)) {
      return failure;
    }
    return LockstepException.external(
        "its metadata file is missing or damaged: "
            + lake.settings().redact(String.valueOf(failure.getMessage())),
        LOST_METADATA_HINT,
        null);
  }

  /**
   * A target to write files for. A new one is parked and empty, until its first apply gives it its
   * columns. It is first told where its files go, as its credentials may reach no other place.
   */
  public Table open(int id, @Nullable LakeName name, TableLayout layout) {
    return open(id, () -> find(id, name), layout);
  }

  private Table open(int id, Supplier<Optional<Table>> find, TableLayout layout) {
    Map<String, String> placement = TableFolder.placementIn(layout.properties());
    if (!placement.isEmpty()) {
      placement.put(PLACED_PROPERTY, String.join(",", new TreeSet<>(placement.keySet())));
    }
    Map<String, String> properties = new HashMap<>(placement);
    properties.putAll(lake.ownership(id));
    Table target =
        find.get().orElseGet(() -> lake.findOrCreate(lake.parkedId(id), new Schema(), properties));
    Set<String> outdated =
        new HashSet<>(
            List.of(target.properties().getOrDefault(PLACED_PROPERTY, "").split(",", -1)));
    outdated.retainAll(target.properties().keySet());
    outdated.removeAll(placement.keySet());
    if (!outdated.isEmpty() && placement.isEmpty()) {
      outdated.add(PLACED_PROPERTY);
    }
    if (outdated.isEmpty() && target.properties().entrySet().containsAll(placement.entrySet())) {
      return target;
    }
    TableEdit edit = new TableEdit(target);
    edit.change(builder -> builder.removeProperties(outdated).setProperties(placement));
    edit.commit();
    return find.get().orElse(target);
  }

  /** The target that a copy writes its files for. */
  public Table openForCopy(MirroredTable table, TableLayout layout) {
    int id = table.id();
    if (requireNonNull(table.awaited()).whole()) {
      dropIfUnreadable(id, recordedName(id));
    }
    try {
      return TableEdit.retrying(() -> open(id, () -> current(id), layout));

    } catch (LockstepException e) {
      throw e.hint().equals(LOST_METADATA_HINT)
          ? LockstepException.refused(String.valueOf(e.getMessage()), e.hint())
          : e;
    }
  }

  /**
   * Finds a target for work that a round does not wait for, so that it may be renamed meanwhile.
   */
  public Optional<Table> current(int id) {
    return find(id, recordedName(id)).or(() -> find(id, recordedName(id)));
  }

  /** For the parts of an apply, under which no target is renamed. */
  public Stores stores(int id, @Nullable LakeName name) {
    Table target = find(id, name).orElseThrow(() -> new DivergedException("its target is gone"));
    return lake.find(lake.changelogId(id))
        .map(changelog -> new Stores(target.io(), changelog.io()))
        .orElseGet(() -> Stores.ofTarget(target));
  }

  private @Nullable LakeName recordedName(int id) {
    AppliedTable applied = lake.latestRound().byId().get(id);
    return applied == null ? null : applied.name();
  }

  /** Takes a target's name from it, if it still has it. */
  public void park(int id, LakeName name) {
    if (named(id, name).isPresent()) {
      dropTwin(id);
      lake.rename(name.target(), lake.parkedId(id));
    }
  }

  /** Gives a target its name, if it is parked. */
  public void unpark(int id, LakeName name) {
    if (!lake.catalog().tableExists(lake.parkedId(id))) {
      return;
    }
    if (named(id, name).isPresent()) {
      dropTwin(id);
    } else {
      lake.ensureNamespace(name.target().namespace());
      lake.rename(lake.parkedId(id), name.target());
    }
  }

  /**
   * Glue renames by creating one entry and deleting the other, so a crash can leave both. The named
   * one has had any later commit, and they share their files.
   */
  private void dropTwin(int id) {
    lake.find(lake.parkedId(id)).ifPresent(twin -> lake.drop(lake.parkedId(id), false));
  }

  /** Whether something other than this target has the name. */
  public boolean isTaken(int id, LakeName name) {
    return lake.catalog().tableExists(name.target())
        ? named(id, name).isEmpty()
        : lake.views().filter(views -> views.viewExists(name.target())).isPresent();
  }

  private Optional<Table> parked(int id) {
    try {
      return lake.find(lake.parkedId(id));
    } catch (RuntimeException e) {
      throw explained(id, e);
    }
  }

  private Optional<Table> named(int id, @Nullable LakeName name) {
    if (name == null) {
      return Optional.empty();
    }
    try {
      return Optional.of(lake.load(name.target()))
          .filter(table -> lake.owns(table.properties()))
          .filter(
              table -> Integer.toString(id).equals(table.properties().get(Lake.TABLE_ID_PROPERTY)));
    } catch (NoSuchTableException e) {
      return Optional.empty();
    } catch (RuntimeException e) {
      throw explained(id, e);
    }
  }

  /** A target that someone has rolled back has no position, as its rows are not those recorded. */
  public static Position position(Table target) {
    String position = target.properties().get(POSITION_PROPERTY);
    Snapshot current = target.currentSnapshot();
    long commit = Long.parseLong(target.properties().getOrDefault(COMMIT_PROPERTY, "0"));
    return position == null || current == null || current.sequenceNumber() < commit
        ? Position.START
        : StoredFormat.of(Position.class).read(position, POSITION_PROPERTY);
  }

  public static void setPosition(TableEdit edit, Position position) {
    edit.setProperty(POSITION_PROPERTY, StoredFormat.of(Position.class).write(position));
    edit.setProperty(COMMIT_PROPERTY, edit.metadata().currentSnapshot().sequenceNumber());
  }

  /**
   * Returns the id of the current snapshot, and tags it unless the catalog decides what expires.
   */
  public long pin(TableEdit edit) {
    long snapshot = edit.metadata().currentSnapshot().snapshotId();
    if (lake.housekeeping().cleans(edit.table())) {
      edit.change(
          builder ->
              builder.setRef(PIN_PREFIX + snapshot, SnapshotRef.tagBuilder(snapshot).build()));
    }
    return snapshot;
  }

  /** Whether another tool has committed to a target since the snapshot that its views name. */
  public boolean hasMovedOn(AppliedTable table) {
    try {
      return find(table.id(), table.name())
          .map(Table::currentSnapshot)
          .filter(current -> current.snapshotId() != table.snapshotId())
          .isPresent();
    } catch (RuntimeException e) {
      Threads.throwIfInterrupted();
      return true; // Its apply will report the trouble, as that of this table alone.
    }
  }
}
