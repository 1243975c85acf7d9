package dev.lockstep.job.flink;

import static java.util.Objects.requireNonNull;

import dev.lockstep.core.json.Json;
import dev.lockstep.mirror.capture.CaptureEvent;
import dev.lockstep.sink.changelog.Chunk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.jspecify.annotations.Nullable;

/**
 * Writes the immutable records of a sealed family as their name and their JSON. A chunk's rows, the
 * only bulk there is, follow as they are.
 */
public final class RecordSerializer<T> extends TypeSerializer<T> {
  private static final long serialVersionUID = 1L;

  private final Class<T> family;

  /** Most chunks have the header of the one before. */
  private transient volatile @Nullable StoredHeader lastHeader;

  private record StoredHeader(Chunk.Header header, ByteBuffer json) {}

  RecordSerializer(Class<T> family) {
    this.family = family;
  }

  @Override
  public void serialize(T record, DataOutputView out) throws IOException {
    out.writeUTF(record.getClass().getSimpleName());
    if (record instanceof CaptureEvent.Rows rows) {
      out.writeInt(rows.lane());
      write(json(rows.chunk().header()), out);
      write(rows.chunk().changes(), out);
      out.writeInt(rows.following());
    } else {
      write(Json.mapper().writeValueAsBytes(record), out);
    }
  }

  @Override
  public T deserialize(DataInputView in) throws IOException {
    String name = in.readUTF();
    Class<?> type =
        Arrays.stream(family.getDeclaredClasses())
            .filter(member -> member.getSimpleName().equals(name))
            .findFirst()
            .orElseThrow(() -> new IOException(family.getSimpleName() + " has no record " + name));
    return family.cast(
        type == CaptureEvent.Rows.class
            ? new CaptureEvent.Rows(
                in.readInt(), new Chunk(header(read(in)), read(in)), in.readInt())
            : Json.mapper().readValue(read(in), type));
  }

  private byte[] json(Chunk.Header header) throws IOException {
    StoredHeader stored = lastHeader;
    if (stored == null || !stored.header().equals(header)) {
      stored = new StoredHeader(header, ByteBuffer.wrap(Json.mapper().writeValueAsBytes(header)));
      lastHeader = stored;
    }
    return stored.json().array();
  }

  private Chunk.Header header(byte[] json) throws IOException {
    StoredHeader stored = lastHeader;
    if (stored == null || !Arrays.equals(stored.json().array(), json)) {
      stored =
          new StoredHeader(
              Json.mapper().readValue(json, Chunk.Header.class), ByteBuffer.wrap(json));
      lastHeader = stored;
    }
    return stored.header();
  }

  private static void write(byte[] bytes, DataOutputView out) throws IOException {
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  private static byte[] read(DataInputView in) throws IOException {
    byte[] bytes = new byte[in.readInt()];
    in.readFully(bytes);
    return bytes;
  }

  @Override
  public T deserialize(T reuse, DataInputView in) throws IOException {
    return deserialize(in);
  }

  @Override
  public void copy(DataInputView in, DataOutputView out) throws IOException {
    serialize(deserialize(in), out);
  }

  @Override
  public T copy(T record) {
    return record;
  }

  @Override
  public T copy(T record, T reuse) {
    return record;
  }

  @Override
  public boolean isImmutableType() {
    return true;
  }

  @Override
  public TypeSerializer<T> duplicate() {
    return this;
  }

  @Override
  @SuppressWarnings("NullAway") // Flink asks for one only to pass it back as reuse.
  public T createInstance() {
    return null;
  }

  @Override
  public int getLength() {
    return -1;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RecordSerializer<?> serializer && serializer.family == family;
  }

  @Override
  public int hashCode() {
    return family.hashCode();
  }

  @Override
  public TypeSerializerSnapshot<T> snapshotConfiguration() {
    return new Format<>(family);
  }

  /** The serializer's own format, with its version. */
  public static final class Format<T> implements TypeSerializerSnapshot<T> {
    private @Nullable Class<T> family;

    public Format() {}

    private Format(Class<T> family) {
      this.family = family;
    }

    @Override
    public int getCurrentVersion() {
      return 1;
    }

    @Override
    public void writeSnapshot(DataOutputView out) throws IOException {
      out.writeUTF(requireNonNull(family).getName());
    }

    @Override
    public void readSnapshot(int version, DataInputView in, ClassLoader loader) throws IOException {
      family = org.apache.flink.util.InstantiationUtil.resolveClassByName(in, loader);
    }

    @Override
    public TypeSerializer<T> restoreSerializer() {
      return new RecordSerializer<>(requireNonNull(family));
    }

    @Override
    public TypeSerializerSchemaCompatibility<T> resolveSchemaCompatibility(
        TypeSerializerSnapshot<T> old) {
      return old instanceof Format<?> format && format.family == family
          ? TypeSerializerSchemaCompatibility.compatibleAsIs()
          : TypeSerializerSchemaCompatibility.incompatible();
    }
  }
}
