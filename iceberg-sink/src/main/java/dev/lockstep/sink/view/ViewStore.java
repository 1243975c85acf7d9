package dev.lockstep.sink.view;

import static java.util.stream.Collectors.toMap;

import dev.lockstep.sink.lake.DamagedFiles;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.Refusals;
import dev.lockstep.sink.lake.ViewFiles;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.catalog.ViewCatalog;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchViewException;
import org.apache.iceberg.util.Tasks;
import org.apache.iceberg.view.SQLViewRepresentation;
import org.apache.iceberg.view.View;
import org.apache.iceberg.view.ViewBuilder;
import org.apache.iceberg.view.ViewProperties;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the mirror's views in the catalog, in a bounded number of files each. */
final class ViewStore {
  private static final Logger LOG = LoggerFactory.getLogger(ViewStore.class);

  /** A reader learns a file's name from the catalog a moment before it opens the file. */
  private static final int FILES_KEPT = 4;

  private static final int RETRIES = 4;

  private final Lake lake;
  private final ViewCatalog catalog;
  private final ViewFiles viewFiles;
  private final AtomicBoolean warned = new AtomicBoolean();

  ViewStore(Lake lake, ViewCatalog catalog) {
    this.lake = lake;
    this.catalog = catalog;
    this.viewFiles = new ViewFiles(lake);
  }

  /** The view of this name, unless there is none or it is someone else's. */
  Optional<View> findOurs(TableIdentifier id) {
    return find(id).filter(view -> lake.owns(view.properties()));
  }

  /**
   * Creates or replaces a view, unless it is as wanted already.
   *
   * @param queries by the name of their dialect
   */
  void put(
      TableIdentifier id,
      Schema schema,
      Map<String, String> queries,
      Map<String, String> properties) {
    Tasks.foreach(id)
        .retry(RETRIES)
        .exponentialBackoff(10, 500, Long.MAX_VALUE, 2)
        .onlyRetryOn(
            AlreadyExistsException.class, CommitFailedException.class, NoSuchViewException.class)
        .run(view -> putOnce(view, schema, queries, properties));
  }

  void drop(TableIdentifier id) {
    findOurs(id)
        .ifPresent(
            view -> {
              lake.requireTerm();
              catalog.dropView(id);
              viewFiles.delete(ViewFiles.of(view));
            });
  }

  private void putOnce(
      TableIdentifier id,
      Schema schema,
      Map<String, String> queries,
      Map<String, String> properties) {
    View existing = find(id).orElse(null);
    if (existing == null ? lake.catalog().tableExists(id) : !lake.owns(existing.properties())) {
      throw lake.notOurs(id);
    }
    ViewBuilder builder =
        catalog
            .buildView(id)
            .withSchema(schema)
            .withDefaultNamespace(id.namespace())
            .withProperties(properties)
            .withProperty(ViewProperties.VERSION_HISTORY_SIZE, "1");
    queries.forEach(builder::withQuery);
    lake.requireTerm();
    if (existing == null) {
      create(id, builder);
    } else if (!queries(existing).equals(queries)
        || !existing.properties().entrySet().containsAll(properties.entrySet())) {
      List<String> files = ViewFiles.of(existing);
      int expired = Math.max(0, files.size() - FILES_KEPT);
      builder
          .withProperty(
              ViewFiles.PREVIOUS_PROPERTY, String.join("\n", files.subList(expired, files.size())))
          .replace();
      viewFiles.delete(files.subList(0, expired));
    }
  }

  /** Where there is no view, no reader can be misled, so its table goes on without it. */
  private void create(TableIdentifier id, ViewBuilder builder) {
    try {
      lake.ensureNamespace(id.namespace());
      viewFiles.folder().ifPresent(folder -> builder.withLocation(folder + UUID.randomUUID()));
      builder.create();
    } catch (RuntimeException e) {
      if (!Refusals.is(e)) {
        throw e;
      }
      if (!warned.getAndSet(true)) {
        LOG.warn(
            "the catalog refuses the view {}, so only lockstep query will have it: {}",
            id,
            lake.settings().reasons(e));
      }
    }
  }

  /** A view of ours that has lost its metadata file is dropped, as it can be written again. */
  private Optional<View> find(TableIdentifier id) {
    try {
      return Optional.of(catalog.loadView(id));
    } catch (NoSuchViewException | NoSuchNamespaceException e) {
      return Optional.empty();
    } catch (RuntimeException e) {
      if (viewFiles
          .folder()
          .filter(folder -> DamagedFiles.isLostMetadata(e, Pattern.compile(Pattern.quote(folder))))
          .isEmpty()) {
        throw e;
      }
      LOG.warn("dropping {} from the catalog, as its metadata file is lost", id);
      catalog.dropView(id);
      return Optional.empty();
    }
  }

  private static Map<String, String> queries(View view) {
    return view.currentVersion().representations().stream()
        .filter(SQLViewRepresentation.class::isInstance)
        .map(SQLViewRepresentation.class::cast)
        .collect(toMap(SQLViewRepresentation::dialect, SQLViewRepresentation::sql));
  }
}
