package dev.lockstep.cli;

import dev.lockstep.sink.lake.LocalFileIO;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.parquet.ParquetStreams;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.parquet.hadoop.ParquetFileReader;

/** All that a file of the lake holds, as text. */
final class FileContents {
  private FileContents() {}

  static String of(Path file) {
    StringBuilder text = new StringBuilder();
    try {
      if (file.toString().endsWith(".parquet")) {
        InputFile input = new LocalFileIO().newInputFile(file.toString());
        try (ParquetFileReader reader = ParquetStreams.open(input)) {
          Schema schema = ParquetSchemaUtil.convert(reader.getFileMetaData().getSchema());
          ParquetFiles.forEach(
              ParquetFiles.rows(input, schema, Expressions.alwaysTrue()), text::append);
        }
      } else if (file.toString().endsWith(".avro")) {
        try (DataFileReader<Object> rows =
            new DataFileReader<>(file.toFile(), new GenericDatumReader<>())) {
          rows.forEach(text::append);
        }
      }
      return text + new String(Files.readAllBytes(file), StandardCharsets.ISO_8859_1);
    } catch (IOException e) {
      throw new IllegalStateException("cannot read " + file, e);
    }
  }
}
