package dev.lockstep.azure;

import java.util.stream.StreamSupport;
import org.apache.iceberg.azure.adlsv2.ADLSFileIO;
import org.apache.iceberg.io.BulkDeletionFailureException;
import org.apache.iceberg.io.FileInfo;

/**
 * Iceberg's client for Azure, made fit for upkeep. That one lists files by their path within the
 * container, which it does not take back as a location, and it only logs a delete that fails.
 * Between the two, files that should be erased would stay without a word.
 */
public final class AzureFileIO extends ADLSFileIO {
  private static final long serialVersionUID = 1L;

  @Override
  public Iterable<FileInfo> listPrefix(String prefix) {
    String container = container(prefix);
    Iterable<FileInfo> files = super.listPrefix(prefix);
    return () ->
        StreamSupport.stream(files.spliterator(), false)
            .map(
                file ->
                    new FileInfo(container + file.location(), file.size(), file.createdAtMillis()))
            .iterator();
  }

  @Override
  public void deleteFile(String location) {
    String path = location.substring(container(location).length());
    client(location).getFileClient(path).deleteIfExists();
  }

  /**
   * Deletes in the caller's thread. Iceberg's client waits for the shared worker pool, and a purge
   * calls it from that pool's threads, which then all wait for each other.
   */
  @Override
  public void deleteFiles(Iterable<String> locations) {
    int failures = 0;
    RuntimeException last = null;
    for (String location : locations) {
      try {
        deleteFile(location);
      } catch (RuntimeException e) {
        failures++;
        last = e;
      }
    }
    if (last != null) {
      BulkDeletionFailureException failure = new BulkDeletionFailureException(failures);
      failure.initCause(last);
      throw failure;
    }
  }

  /** A location's start, such as {@code abfss://lake@shop.dfs.core.windows.net/}. */
  private static String container(String location) {
    int end = location.indexOf('/', location.indexOf("://") + "://".length());
    return end < 0 ? location + "/" : location.substring(0, end + 1);
  }
}
