package dev.lockstep.sink.migration;

import dev.lockstep.core.state.Boundary;
import dev.lockstep.sink.lake.Lake;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.iceberg.Schema;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a lake from layout 1 to layout 2, in place. Tables and their files stay where they are, and
 * the side files become rows of {@code documents}.
 *
 * <ol>
 *   <li>{@code batches} gets the new layout, at which an older Lockstep stops, and says that the
 *       migration is under way.
 *   <li>One commit adds all side files to {@code documents}. They are read until it has a snapshot.
 *   <li>The side files are deleted, and each copy's folder gets the table that it lacks.
 *   <li>{@code batches} says that the migration is over.
 * </ol>
 *
 * <p>Each step can be made again, so whoever comes after a crash starts from the first.
 */
public final class Migration {
  private static final Logger LOG = LoggerFactory.getLogger(Migration.class);
  private static final String UNDER_WAY_PROPERTY = "lockstep.migrating";

  private Migration() {}

  public static boolean isPending(Lake lake) {
    Map<String, String> properties = lake.batches().properties();
    return "1".equals(properties.get(Lake.LAYOUT_PROPERTY))
        || properties.containsKey(UNDER_WAY_PROPERTY);
  }

  /** The documents of a lake whose {@code documents} has no snapshot. */
  public static List<SideFile> read(Lake lake, String kind, Predicate<String> keys) {
    return isPending(lake) ? sideFiles(lake).read(kind, keys) : List.of();
  }

  /**
   * Does what is left to do, if anything.
   *
   * @param importer commits what it is given, but only as the first snapshot of {@code documents}
   */
  public static void run(Lake lake, Consumer<Supplier<List<SideFile>>> importer) {
    if (!isPending(lake)) {
      return;
    }
    lake.batches()
        .changeProperties(
            edit -> {
              edit.setProperty(Lake.LAYOUT_PROPERTY, Lake.LAYOUT);
              edit.setProperty(UNDER_WAY_PROPERTY, true);
            });
    SideFiles files = sideFiles(lake);
    importer.accept(
        () ->
            SideFiles.KINDS.stream()
                .flatMap(kind -> files.read(kind, key -> true).stream())
                .toList());
    // Other mirrors may have files in a folder that is not named for this one.
    lake.ownFolder()
        .ifPresent(
            folder -> {
              files.deleteAll();
              lake.batches().latest().ifPresent(batch -> adoptCopies(lake, batch.end(), folder));
            });
    lake.batches()
        .changeProperties(
            edit -> edit.change(builder -> builder.removeProperties(Set.of(UNDER_WAY_PROPERTY))));
    LOG.info("{} now has layout {}", lake.settings(), Lake.LAYOUT);
  }

  /** Layout 1 needs listing and deleting, whoever does the upkeep from now on. */
  private static SideFiles sideFiles(Lake lake) {
    return new SideFiles(lake.catalog().loadTable(lake.batches().id()));
  }

  /** A first copy's files came before their table, and from now on only a table is ever purged. */
  private static void adoptCopies(Lake lake, Boundary end, String root) {
    if (!(lake.batches().table().io() instanceof SupportsPrefixOperations store)) {
      return;
    }

    for (int id = 1; id < end.nextTableId(); id++) {
      String folder = root + "/table_" + id + "/";
      if (!hasFiles(store, folder + "metadata/") && hasFiles(store, folder + "data/")) {
        lake.findOrCreate(lake.parkedId(id), new Schema(), lake.ownership(id));
      }
    }
  }

  private static boolean hasFiles(SupportsPrefixOperations store, String folder) {
    return store.listPrefix(folder).iterator().hasNext();
  }
}
