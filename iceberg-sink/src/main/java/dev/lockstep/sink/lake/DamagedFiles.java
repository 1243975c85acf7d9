package dev.lockstep.sink.lake;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.lockstep.core.error.LockstepException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.regex.Pattern;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.file.SeekableByteArrayInput;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;

/**
 * Tells a lost file from a store that fails. A file is lost only if the store says that there is no
 * such file, or delivers bytes that are not a whole one. Any other failure may pass.
 */
public final class DamagedFiles {
  private DamagedFiles() {}

  /**
   * Whether loading a table or a view failed because its metadata file is lost, and that file's
   * location has this part. The location is all that still says whose table or view it was.
   */
  public static boolean isLostMetadata(RuntimeException failure, Pattern partOfLocation) {
    return partOfLocation.matcher(String.valueOf(failure.getMessage())).find()
        && LockstepException.causes(failure).stream()
            .anyMatch(
                cause ->
                    cause instanceof NotFoundException || cause instanceof JsonProcessingException);
  }

  /** Whether a manifest, or a list of them, is lost. Throws if the store cannot tell. */
  public static boolean isLostAvro(FileIO io, String location) {
    try (InputStream stream = io.newInputFile(location).newStream()) {
      return !isWholeAvro(stream.readAllBytes());
    } catch (NotFoundException e) {
      return true;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Avro takes a block that is cut short for the end of the file, and reports nothing. */
  private static boolean isWholeAvro(byte[] bytes) {
    try (DataFileReader<Object> reader =
        new DataFileReader<>(new SeekableByteArrayInput(bytes), new GenericDatumReader<>())) {
      while (reader.hasNext()) {
        reader.next();
      }
      return reader.previousSync() == bytes.length;
    } catch (IOException | AvroRuntimeException e) {
      return false;
    }
  }
}
