package dev.lockstep.bench;

import dev.lockstep.sink.lake.LocalFileIO;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SupportsPrefixOperations;

/** The local store, counting what would be requests to a remote one. */
public final class CountingFileIO implements SupportsPrefixOperations {
  static final AtomicLong REQUESTS = new AtomicLong();

  private static final long serialVersionUID = 1L;

  private final LocalFileIO disk = new LocalFileIO();

  private LocalFileIO counted() {
    REQUESTS.incrementAndGet();
    return disk;
  }

  @Override
  public InputFile newInputFile(String location) {
    return counted().newInputFile(location);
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
