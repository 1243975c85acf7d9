package dev.lockstep.sink.past;

import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.lake.NoReports;
import dev.lockstep.sink.lake.TableFolder;
import java.nio.file.Path;
import java.util.Map;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;

/** A table that reads another's files, writes its own to a local folder, and takes no commit. */
final class LocalOverlay extends StaticTableOperations {
  private final String folder;

  private LocalOverlay(TableMetadata metadata, FileIO io, String folder) {
    super(metadata, io, LocationProviders.locationsFor(folder, Map.of()));
    this.folder = folder;
  }

  static Table of(Table table, Path local) {
    String folder = LocalFileIO.location(local);
    TableMetadata metadata =
        TableMetadata.buildFrom(((HasTableOperations) table).operations().current())
            .setLocation(folder)
            .removeProperties(TableFolder.placementIn(table.properties()).keySet())
            .build();
    return new BaseTable(
        new LocalOverlay(metadata, new Files(table.io(), folder), folder),
        table.name(),
        new NoReports());
  }

  @Override
  public String metadataFileLocation(String fileName) {
    return folder + "/" + fileName;
  }

  private record Files(FileIO lake, String folder) implements FileIO {
    @Override
    public InputFile newInputFile(String location) {
      return (location.startsWith(folder) ? new LocalFileIO() : lake).newInputFile(location);
    }

    @Override
    public InputFile newInputFile(String location, long length) {
      return (location.startsWith(folder) ? new LocalFileIO() : lake)
          .newInputFile(location, length);
    }

    @Override
    public OutputFile newOutputFile(String location) {
      return new LocalFileIO().newOutputFile(location);
    }

    @Override
    public void deleteFile(String location) {
      if (location.startsWith(folder)) {
        new LocalFileIO().deleteFile(location);
      }
    }
  }
}
