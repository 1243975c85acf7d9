package dev.lockstep.bench;

import dev.lockstep.sink.lake.LocalFileIO;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SupportsPrefixOperations;

/** The local store, counting what would be requests to a remote one. */
public final class CountingFileIO implements SupportsPrefixOperations {
  static final AtomicLong REQUESTS = new AtomicLong();

  private static final long serialVersionUID = 1L;

  /**
   * The local store checks a metadata file with Iceberg's JSON parser. Iceberg's runtime for Flink,
   * which Flink CDC needs, has that parser in another package, so the check cannot run beside it.
   */
  private static final boolean CHECKS_METADATA =
      CountingFileIO.class.getResource("/org/apache/iceberg/flink/FlinkCatalog.class") == null;

  private final LocalFileIO disk = new LocalFileIO();

  private LocalFileIO counted() {
    REQUESTS.incrementAndGet();
    return disk;
  }

  @Override
  public InputFile newInputFile(String location) {
    InputFile file = counted().newInputFile(location);
    if (CHECKS_METADATA || !location.endsWith(".metadata.json")) {
      return file;
    }
    try {
      return new InMemoryInputFile(location, Files.readAllBytes(LocalFileIO.path(location)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public OutputFile newOutputFile(String location) {
    return counted().newOutputFile(location);
  }

  @Override
  public void deleteFile(String location) {
    counted().deleteFile(location);
  }

  @Override
  public Iterable<FileInfo> listPrefix(String prefix) {
    return counted().listPrefix(prefix);
  }

  @Override
  public void deletePrefix(String prefix) {
    counted().deletePrefix(prefix);
  }

  @Override
  public Map<String, String> properties() {
    return Map.of();
  }
}
