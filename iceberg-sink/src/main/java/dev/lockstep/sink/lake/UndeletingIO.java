package dev.lockstep.sink.lake;

import java.util.Map;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;

/** The store of a lake that its catalog cleans up. It lists nothing, and leaves every file. */
record UndeletingIO(FileIO real) implements FileIO {
  @Override
  public InputFile newInputFile(String location) {
    return real.newInputFile(location);
  }

  @Override
  public InputFile newInputFile(String location, long length) {
    return real.newInputFile(location, length);
  }

  @Override
  public OutputFile newOutputFile(String location) {
    return real.newOutputFile(location);
  }

  @Override
  public void deleteFile(String location) {}

  @Override
  public Map<String, String> properties() {
    return real.properties();
  }
}
