package dev.lockstep.job;

import dev.lockstep.sink.lake.LocalFileIO;
import java.util.Map;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SupportsPrefixOperations;

/** The local store, with reads and writes that wait or fail as a test says. */
public final class FaultyStore implements SupportsPrefixOperations {
  static volatile Runnable onRead = () -> {};
  static volatile Runnable onWrite = () -> {};

  private static final long serialVersionUID = 1L;

  private final LocalFileIO disk = new LocalFileIO();

  @Override
  public InputFile newInputFile(String location) {
    onRead.run();
    return disk.newInputFile(location);
  }

  @Override
  public OutputFile newOutputFile(String location) {
    onWrite.run();
    return disk.newOutputFile(location);
  }

  @Override
  public void deleteFile(String location) {
    disk.deleteFile(location);
  }

  @Override
  public Iterable<FileInfo> listPrefix(String prefix) {
    return disk.listPrefix(prefix);
  }

  @Override
  public void deletePrefix(String prefix) {
    disk.deletePrefix(prefix);
  }

  @Override
  public Map<String, String> properties() {
    return Map.of();
  }
}
