package dev.lockstep.job;

import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.lake.ParquetFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.parquet.ParquetSchemaUtil;

/** Looks at a lake as a folder, the way an auditor would. */
final class LakeFiles {
  private LakeFiles() {}

  static List<Path> all(Path folder) {
    List<Path> files = new ArrayList<>();
    new LocalFileIO()
        .listPrefix(LocalFileIO.location(folder))
        .forEach(file -> files.add(LocalFileIO.path(file.location())));
    return files;
  }

  /** The files that hold a text, compressed or not. */
  static List<Path> containing(Path folder, String text) throws IOException {
    List<Path> found = new ArrayList<>();
    for (Path file : all(folder)) {
      try {
        // Iceberg's JSON has bounds in hexadecimal.
        String content = decoded(file);
        if (content.contains(text)
            || content.contains(
                HexFormat.of().withUpperCase().formatHex(text.getBytes(StandardCharsets.UTF_8)))) {
          found.add(file);
        }
      } catch (IOException | NotFoundException | UncheckedIOException e) {
        if (Files.exists(file)
            && Files.getLastModifiedTime(file)
                .toInstant()
                .isBefore(Instant.now().minusSeconds(5))) {
          throw e;
        }
      }
    }
    return found;
  }

  private static String decoded(Path file) throws IOException {
    StringBuilder text =
        new StringBuilder(new String(Files.readAllBytes(file), StandardCharsets.ISO_8859_1));
    if (file.toString().endsWith(".avro")) {
      try (var reader =
          new org.apache.avro.file.DataFileReader<>(
              file.toFile(), new org.apache.avro.generic.GenericDatumReader<>())) {
        reader.forEach(text::append);
      }
    } else if (file.toString().endsWith(".parquet")
        && text.length() > 12
        && text.toString().endsWith("PAR1")) {
      try (var reader =
          org.apache.parquet.hadoop.ParquetFileReader.open(
              new org.apache.parquet.io.LocalInputFile(file))) {
        Schema schema = ParquetSchemaUtil.convert(reader.getFileMetaData().getSchema());
        DataFile data =
            DataFiles.builder(PartitionSpec.unpartitioned())
                .withPath(LocalFileIO.location(file))
                .withFileSizeInBytes(Files.size(file))
                .withRecordCount(1)
                .build();
        ParquetFiles.read(new LocalFileIO(), data, schema, text::append);
      }
    }
    return text.toString();
  }
}
