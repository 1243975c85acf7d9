package dev.lockstep.sink.lake;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.core.json.StoredFormat;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.BatchChanges;
import dev.lockstep.core.state.Round;
import java.util.Optional;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** How a {@link Journal} stores its documents: whole, or as a difference from an earlier one. */
interface RowCodec<T> {
  RowCodec<Round> ROUNDS = new Rounds();
  RowCodec<Batch> BATCHES = new Batches();

  long numberOf(T document);

  /**
   * @param base the last document that was stored whole
   */
  Stored write(T document, @Nullable T base);

  /**
   * @param base gives the document with a number, which was stored whole
   */
  Decoded<T> read(String json, Object origin, LongFunction<T> base);

  /**
   * @param whole whether it needs no other row
   */
  record Stored(String json, boolean whole) {}

  /**
   * @param base the one that it was stored as a difference from, or else itself
   */
  record Decoded<T>(T document, T base) {}

  /** Each is stored whole. */
  final class Rounds implements RowCodec<Round> {
    private static final StoredFormat<Round> FORMAT = StoredFormat.of(Round.class);
    private final LastParsed<Round> last = new LastParsed<>();

    @Override
    public long numberOf(Round round) {
      return round.number();
    }

    @Override
    public Stored write(Round round, @Nullable Round base) {
      return new Stored(FORMAT.write(round), true);
    }

    @Override
    public Decoded<Round> read(String json, Object origin, LongFunction<Round> base) {
      Round round = last.of(json, () -> FORMAT.read(json, origin));
      return new Decoded<>(round, round);
    }
  }

  /** Most are stored as {@link BatchChanges}. */
  final class Batches implements RowCodec<Batch> {
    private static final StoredFormat<Batch> WHOLE = StoredFormat.of(Batch.class);
    private static final StoredFormat<BatchChanges> CHANGES = StoredFormat.of(BatchChanges.class);

    /** A {@link Batch} or {@link BatchChanges}. */
    private final LastParsed<Record> last = new LastParsed<>();

    @Override
    public long numberOf(Batch batch) {
      return batch.number();
    }

    @Override
    public Stored write(Batch batch, @Nullable Batch base) {
      return Optional.ofNullable(base)
          .flatMap(whole -> BatchChanges.between(whole, batch))
          .map(changes -> new Stored(CHANGES.write(changes), false))
          .orElseGet(() -> new Stored(WHOLE.write(batch), true));
    }

    @Override
    public Decoded<Batch> read(String json, Object origin, LongFunction<Batch> base) {
      Record stored = last.of(json, () -> parse(json, origin));
      if (stored instanceof Batch batch) {
        return new Decoded<>(batch, batch);
      }
      BatchChanges changes = (BatchChanges) stored;
      Batch whole = base.apply(changes.base());
      return new Decoded<>(changes.on(whole), whole);
    }

    private static Record parse(String json, Object origin) {
      JsonNode stored = StoredFormat.of(JsonNode.class).read(json, origin);
      return stored.has("base") ? CHANGES.read(stored, origin) : WHOLE.read(stored, origin);
    }
  }
}
