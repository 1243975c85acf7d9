package dev.lockstep.sink.lake;

import dev.lockstep.core.runtime.Threads;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.view.BaseView;
import org.apache.iceberg.view.View;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The metadata files of a mirror's views. Iceberg neither lists nor deletes those that are
 * outdated.
 */
public final class ViewFiles {
  public static final String PREVIOUS_PROPERTY = "lockstep.previous-files";

  private static final Logger LOG = LoggerFactory.getLogger(ViewFiles.class);

  /** After this many failures in a row, only as rarely is it tried again. */
  private static final int FAILURES_TO_REST = 16;

  private final Lake lake;
  private final AtomicInteger failures = new AtomicInteger();

  public ViewFiles(Lake lake) {
    this.lake = lake;
  }

  /**
   * Where new views go. A REST catalog writes their files and decides that itself. For any other
   * Lockstep writes them, and its rights may end at the mirror's own folder.
   */
  public Optional<String> folder() {
    return lake.catalog() instanceof RESTCatalog
        ? Optional.empty()
        : lake.ownFolder().map(own -> own + "/views/");
  }

  /** A view's files that are still there, oldest first. */
  public static List<String> of(View view) {
    Stream<String> current =
        view instanceof BaseView base
            ? Stream.ofNullable(base.operations().current().metadataFileLocation())
            : Stream.empty();
    return Stream.concat(view.properties().getOrDefault(PREVIOUS_PROPERTY, "").lines(), current)
        .filter(file -> file.startsWith(view.location()))
        .toList();
  }

  /**
   * No catalog vends credentials for a view, so this may be refused. Then the files are its own.
   */
  public void delete(List<String> files) {
    Table batches = lake.batches().table();
    if (files.isEmpty() || !lake.housekeeping().cleans(batches)) {
      return;
    }
    int failed = failures.getAndIncrement();
    if (failed > FAILURES_TO_REST && failed % FAILURES_TO_REST != 0) {
      return;
    }
    try {
      files.forEach(batches.io()::deleteFile);
      failures.set(0);
    } catch (RuntimeException e) {
      Threads.throwIfInterrupted();
      if (failed == 0) {
        LOG.info("cannot delete a view's outdated files: {}", lake.settings().reasons(e));
      }
    }
  }
}
