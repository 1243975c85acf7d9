package dev.lockstep.sink.lake;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Round;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.catalog.ViewCatalog;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.DelegateFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.rest.RESTCatalog;
import org.jspecify.annotations.Nullable;

/**
 * One mirror's part of a catalog: the names of its tables, and the mark that tells them from
 * everyone else's. Safe for use by several threads.
 */
public final class Lake implements AutoCloseable {
  /** The version of the stored layout. A lake with a higher one is refused. */
  public static final int LAYOUT = 2;

  public static final String MIRROR_PROPERTY = "lockstep.mirror";
  public static final String LAYOUT_PROPERTY = "lockstep.layout";
  public static final String TABLE_ID_PROPERTY = "lockstep.table-id";

  private static final Map<String, String> TABLE_PROPERTIES =
      Map.of(TableProperties.FORMAT_VERSION, "2", TableProperties.MANIFEST_MIN_MERGE_COUNT, "16");
  private static final Map<String, String> CLEANING_PROPERTIES =
      Map.of(
          TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED,
          "true",
          TableProperties.METADATA_PREVIOUS_VERSIONS_MAX,
          "20");

  private final LakeSettings settings;
  private final Catalog catalog;
  private final Namespace namespace;
  private final Locations locations;
  private final @Nullable Fence fence;
  private final Set<Namespace> knownNamespaces = ConcurrentHashMap.newKeySet();
  private final Journal<Batch> batches;
  private final Journal<Round> rounds;
  private final OwnTable documents;
  private final ParkedNames parked;
  private volatile @Nullable Boolean hasViews;

  private Lake(LakeSettings settings, Catalog catalog, @Nullable Fence fence) {
    this.fence = fence;
    this.settings = settings;
    this.catalog = catalog;
    this.namespace = Namespace.of(settings.ownNamespace());
    this.locations = new Locations(settings, catalog);
    this.batches = new Journal<>(this, TableIdentifier.of(namespace, "batches"), RowCodec.BATCHES);
    this.rounds = new Journal<>(this, TableIdentifier.of(namespace, "rounds"), RowCodec.ROUNDS);
    this.documents = new OwnTable(this, TableIdentifier.of(namespace, "documents"));
    this.parked = new ParkedNames(this);
  }

  public static Lake open(LakeSettings settings) {
    return new Lake(settings, Catalogs.open(settings), null);
  }

  /** The same lake, which takes changes only while a term lasts. It closes with this one. */
  public Lake during(Term term) {
    return new Lake(settings, catalog, new Fence(term, batches));
  }

  /** The namespaces that may be those of other mirrors in the same catalog. */
  public List<Namespace> neighbours() {
    return catalog instanceof SupportsNamespaces namespaces
        ? namespaces.listNamespaces().stream()
            .filter(
                other ->
                    !other.equals(namespace) && other.toString().contains(LakeSettings.OWN_PREFIX))
            .toList()
        : List.of();
  }

  /** The mirror that has one of those as its own, if any. Closing this lake closes it. */
  public Optional<Lake> neighbour(Namespace other) {
    return Optional.of(TableIdentifier.of(other, batches.id().name()))
        .filter(catalog::tableExists)
        .map(journal -> catalog.loadTable(journal).properties().get(MIRROR_PROPERTY))
        .flatMap(mirror -> settings.ofMirrorIn(other.toString(), mirror))
        .map(own -> new Lake(own, catalog, null));
  }

  /** Throws if this lake belongs to a term that has ended. Commits to its tables call this. */
  public void requireTerm() {
    if (fence != null) {
      fence.check();
    }
  }

  /** Loads a table, whoever it belongs to. */
  public Table load(TableIdentifier id) {
    return adopt(id, catalog.loadTable(id));
  }

  private Table adopt(TableIdentifier id, Table table) {
    FileIO io = table.io();
    if (catalog instanceof RESTCatalog && io instanceof DelegateFileIO) {
      io = new RenewingIO(table, () -> catalog.loadTable(id));
    }
    if (housekeeping().byCatalog()) {
      io = new UndeletingIO(io);
    }
    TableOperations real = ((HasTableOperations) table).operations();
    return new BaseTable(
        new LakeOperations(real, io, this::requireTerm), table.name(), new NoReports());
  }

  /** Whether the mirror has ever started in this lake. Creates nothing. */
  public static boolean exists(LakeSettings settings) {
    if (isUnmade(settings)) {
      return false;
    }
    try (Lake lake = open(settings)) {
      return lake.find(lake.batches.id()).isPresent();
    }
  }

  /** Whether this is an embedded lake that opening would create. */
  public static boolean isUnmade(LakeSettings settings) {
    Path path = settings.path();
    return path != null && !Files.exists(Catalogs.database(path));
  }

  public LakeSettings settings() {
    return settings;
  }

  public Housekeeping housekeeping() {
    return settings.housekeeping();
  }

  public Catalog catalog() {
    return catalog;
  }

  /** The catalog's views, if it has such a thing. */
  public Optional<ViewCatalog> views() {
    if (!(catalog instanceof ViewCatalog views)) {
      return Optional.empty();
    }
    if (hasViews == null) {
      hasViews = Catalogs.hasViews(views, namespace);
    }
    return hasViews ? Optional.of(views) : Optional.empty();
  }

  public Journal<Batch> batches() {
    return batches;
  }

  public Journal<Round> rounds() {
    return rounds;
  }

  public Round latestRound() {
    return rounds.latest().orElse(Round.NONE);
  }

  public OwnTable documents() {
    return documents;
  }

  /** The folder that the catalog has given to the mirror's namespace, if it does such a thing. */
  public Optional<String> ownFolder() {
    return locations.ownFolder(batches.table());
  }

  public Namespace namespace() {
    return namespace;
  }

  public TableIdentifier changelogId(int tableId) {
    return TableIdentifier.of(namespace, "changelog_" + tableId);
  }

  /** The name of a target while it has none of its own: before its first copy, or once dropped. */
  public TableIdentifier parkedId(int tableId) {
    return parked.of(tableId);
  }

  /** The same for its history table. */
  public TableIdentifier parkedHistoryId(int tableId) {
    Namespace home = parkedId(tableId).namespace();
    return home.equals(namespace)
        ? TableIdentifier.of(namespace, "history_" + tableId)
        : new LakeName(home.toString(), namespace + "_history_" + tableId).history();
  }

  /** All the mirror's tables but the targets that have their names. */
  public List<TableIdentifier> internalTables() {
    return Stream.concat(catalog.listTables(namespace).stream(), parked.elsewhere().stream())
        .toList();
  }

  /** The id of the source table whose changelog or parked target has this name. */
  public OptionalInt sourceTable(TableIdentifier id) {
    return parked.sourceTable(id);
  }

  public TableIdentifier watermarksId() {
    return TableIdentifier.of(namespace, "watermarks");
  }

  public TableIdentifier ddlHistoryId() {
    return TableIdentifier.of(namespace, "ddl_history");
  }

  /** The properties of every table and view that belongs to one source table. */
  public Map<String, String> ownership(int tableId) {
    Map<String, String> properties = new HashMap<>(ownership());
    properties.put(TABLE_ID_PROPERTY, Integer.toString(tableId));
    return properties;
  }

  /** The properties of the tables that belong to the mirror as a whole. */
  public Map<String, String> ownership() {
    return Map.of(MIRROR_PROPERTY, settings.mirror(), LAYOUT_PROPERTY, Integer.toString(LAYOUT));
  }

  public boolean owns(Map<String, String> properties) {
    return settings.mirror().equals(properties.get(MIRROR_PROPERTY));
  }

  /**
   * Loads a table of ours. Refuses one that is someone else's, of a later layout, or in the folder
   * from which this lake was copied or moved.
   */
  public Optional<Table> find(TableIdentifier id) {
    Table table;
    try {
      table = load(id);
    } catch (NoSuchTableException e) {
      return Optional.empty();
    } catch (NotFoundException e) {
      if (e.getCause() instanceof NoSuchFileException missing) {
        locations.refuseIfElsewhere(missing.getFile());
      }
      throw e;
    }
    if (!owns(table.properties())) {
      throw notOurs(id);
    }
    locations.refuseIfElsewhere(table.location());
    checkLayout(table);
    return Optional.of(table);
  }

  void checkLayout(Table table) {
    int layout = Integer.parseInt(table.properties().getOrDefault(LAYOUT_PROPERTY, "1"));
    if (layout > LAYOUT) {
      throw LockstepException.refused(
          table.name()
              + " has layout version "
              + layout
              + ", and this Lockstep reads up to "
              + LAYOUT,
          "run the newer Lockstep that wrote it");
    }
  }

  public LockstepException notOurs(TableIdentifier id) {
    return LockstepException.refused(
        id + " is in the catalog and does not belong to the mirror " + settings.mirror(),
        "rename or drop it, give the source table another lake name, or set lake.prefix");
  }

  /** Loads a table of ours, which it creates if need be. The catalog chooses its location. */
  public Table findOrCreate(TableIdentifier id, Schema schema, Map<String, String> properties) {
    return find(id).orElseGet(() -> create(id, schema, properties));
  }

  private Table create(TableIdentifier id, Schema schema, Map<String, String> properties) {
    ensureNamespace(id.namespace());
    requireTerm();
    try {
      return adopt(
          id,
          catalog
              .buildTable(id, schema)
              .withProperties(properties)
              .withProperties(TABLE_PROPERTIES)
              .withProperties(housekeeping().byCatalog() ? Map.of() : CLEANING_PROPERTIES)
              .create());
    } catch (RuntimeException e) {
      // Catalogs disagree on what they throw at the loser of a race.
      return find(id).orElseThrow(() -> e);
    }
  }

  /** Renames a table. An error is believed only if the table has not moved. */
  public void rename(TableIdentifier from, TableIdentifier to) {
    requireTerm();
    try {
      catalog.renameTable(from, to);
    } catch (RuntimeException e) {
      if (catalog.tableExists(from) || !catalog.tableExists(to)) {
        throw e;
      }
    }
  }

  /** Drops a table. An error is believed only if the table is still there. */
  public void drop(TableIdentifier id, boolean purge) {
    requireTerm();
    try {
      catalog.dropTable(id, purge);
    } catch (RuntimeException e) {
      if (catalog.tableExists(id)) {
        throw e;
      }
    }
  }

  public void ensureNamespace(Namespace wanted) {
    if (catalog instanceof SupportsNamespaces namespaces && !knownNamespaces.contains(wanted)) {
      try {
        if (!namespaces.namespaceExists(wanted)) {
          namespaces.createNamespace(wanted);
        }
      } catch (RuntimeException e) {
        if (!namespaces.namespaceExists(wanted)) {
          throw e;
        }
      }
      knownNamespaces.add(wanted);
    }
  }

  /**
   * Deletes every table, view and file of this mirror, and nothing else. Returns a line for each
   * thing that the catalog keeps all the same.
   */
  public List<String> destroy() {
    return find(batches.id()).isEmpty() ? List.of() : new LakeRemoval(this).run();
  }

  @Override
  public void close() {
    if (catalog instanceof Closeable closeable) {
      try {
        closeable.close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
