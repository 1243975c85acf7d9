package dev.lockstep.sink.lake;

import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.state.AppliedTable;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.catalog.ViewCatalog;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NamespaceNotEmptyException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.view.View;

/** Removes a mirror's tables and views. {@code batches} goes last, so a second attempt resumes. */
final class LakeRemoval {
  private static final String FILES_STAY = "The files stay until the catalog cleans up.";

  private final Lake lake;
  private final Set<String> kept = new LinkedHashSet<>();

  private final ViewFiles viewFiles;

  LakeRemoval(Lake lake) {
    this.lake = lake;
    this.viewFiles = new ViewFiles(lake);
  }

  /** Returns a line for each thing that the catalog keeps. */
  List<String> run() {
    Table batches = lake.batches().table();
    Optional<String> folder = viewFiles.folder().flatMap(views -> lake.ownFolder());
    if (!Housekeeping.allowsExpiry(batches) || Housekeeping.skipsDeletes(batches)) {
      kept.add(FILES_STAY);
    }

    Set<LakeName> names = new HashSet<>();
    lake.latestRound().tables().stream()
        .map(AppliedTable::name)
        .filter(Objects::nonNull)
        .forEach(names::add);
    lake.batches()
        .latest()
        .ifPresent(batch -> batch.end().tables().forEach(table -> names.add(table.name())));
    lake.batches()
        .latest()
        .ifPresent(
            batch ->
                batch.end().tables().forEach(table -> dropTable(lake.parkedHistoryId(table.id()))));
    Set<Namespace> namespaces = new LinkedHashSet<>();
    for (LakeName name : names) {
      dropView(name.liveView());
      dropView(name.changeFeed());
      dropTable(name.target());
      dropTable(name.history());
      Stream.of(name.liveView(), name.changeFeed(), name.target(), name.history())
          .forEach(id -> namespaces.add(id.namespace()));
    }
    lake.internalTables().stream()
        .sorted(Comparator.comparing(id -> id.equals(lake.batches().id())))
        .forEach(this::dropTable);
    namespaces.add(lake.namespace());
    if (lake.catalog() instanceof SupportsNamespaces catalog) {
      namespaces.forEach(namespace -> dropIfEmpty(catalog, namespace));
    }
    if (lake.housekeeping().cleans(batches)
        && batches.io() instanceof SupportsPrefixOperations store) {
      folder.ifPresent(own -> store.deletePrefix(own + "/"));
    }
    return List.copyOf(kept);
  }

  private void dropView(TableIdentifier id) {
    ViewCatalog views = lake.views().filter(catalog -> catalog.viewExists(id)).orElse(null);
    View view = views == null ? null : views.loadView(id);
    if (views == null || view == null || !lake.owns(view.properties())) {
      return;
    }
    try {
      views.dropView(id);
      viewFiles.delete(ViewFiles.of(view));
    } catch (ForbiddenException e) {
      kept.add("The catalog refuses to drop the view " + id + ".");
    }
  }

  private void dropTable(TableIdentifier id) {
    Table table = lake.catalog().tableExists(id) ? lake.load(id) : null;
    if (table != null && lake.owns(table.properties()) && !Purge.run(lake, id, table)) {
      kept.add(FILES_STAY);
    }
  }

  private static void dropIfEmpty(SupportsNamespaces catalog, Namespace namespace) {
    try {
      catalog.dropNamespace(namespace);
    } catch (NamespaceNotEmptyException
        | NoSuchNamespaceException
        | BadRequestException
        | ForbiddenException e) {
      // Others have tables in it, it was never created, or it is an administrator's.
    }
  }
}
