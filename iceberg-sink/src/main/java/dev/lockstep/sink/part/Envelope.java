package dev.lockstep.sink.part;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.core.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.jspecify.annotations.Nullable;

/**
 * Carries a part of any size to a worker, and its result back.
 *
 * @param type the name of the part's class
 */
record Envelope(String type, boolean unbounded, Message part, Scratch scratch, int messageLength)
    implements Part<Envelope.Message> {

  /** A value as JSON, or the file that holds it if that is too long. */
  record Message(@Nullable String json, @Nullable String location) {
    static Message of(Object value, FileIO io, Scratch scratch, int longest) {
      String json = Json.write(value);
      if (json.length() <= longest) {
        return new Message(json, null);
      }
      OutputFile file = scratch.newFile(io);
      try (OutputStream out = file.create()) {
        out.write(json.getBytes(UTF_8));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      return new Message(null, file.location());
    }

    <T> T read(FileIO io, Class<T> type) {
      if (location == null) {
        return Json.read(requireNonNull(json), type);
      }
      try (InputStream in = io.newInputFile(location).newStream()) {
        return Json.read(new String(in.readAllBytes(), UTF_8), type);
      } catch (IOException | NotFoundException e) {
        throw Scratch.unreadable(location, e);
      }
    }

    void delete(FileIO io) {
      if (location != null) {
        io.deleteFile(location);
      }
    }
  }

  @Override
  public Message run(Stores stores) {
    Part<?> opened;
    try {
      opened = part.read(stores.target(), Class.forName(type).asSubclass(Part.class));
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException("this worker has no part " + type, e);
    }
    return Message.of(opened.run(stores), stores.target(), scratch, messageLength);
  }

  @Override
  public Class<Message> resultType() {
    return Message.class;
  }
}
