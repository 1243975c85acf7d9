package dev.lockstep.mirror.note;

import dev.lockstep.core.state.Note;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * Posts and reads notes. Any role can write a logical message, so the message holds only a random
 * name, and the note itself lies in the lake under that name.
 */
public final class Notes {
  private static final String MARKER = "marker";
  private static final String NOTE = "note ";
  private static final String STOP = "stop ";
  private static final Pattern NAME = Pattern.compile("[0-9a-f-]{36}");

  private final String prefix;
  private final Documents<Note> documents;

  public Notes(MirrorConfig config, Lake lake) {
    this.prefix = config.slotName();
    this.documents = new Documents<>(lake, Documents.NOTES, Note.class);
  }

  /** The prefix of this mirror's logical messages. */
  public String prefix() {
    return prefix;
  }

  /** Posts a note as part of the connection's transaction. */
  public void post(Connection source, Note note) throws SQLException {
    announce(source, store(note));
  }

  /** The first half of {@link #post}, which may be slow. Returns the message for the second. */
  public String store(Note note) {
    UUID name = UUID.randomUUID();
    documents.put(name, note);
    return NOTE + name;
  }

  public void announce(Connection source, String message) throws SQLException {
    emit(source, message);
  }

  /**
   * Makes capture end a batch. A batch at or past the returned position holds every transaction
   * that had committed before this call.
   */
  public long requestBatch(Connection source) throws SQLException {
    return emit(source, MARKER);
  }

  /** Ends the capture of the bounded job that has this token. */
  public void stop(Connection source, String token) throws SQLException {
    emit(source, STOP + token);
  }

  public static boolean stops(String message, String token) {
    return message.equals(STOP + token);
  }

  /** Whether a message is complete in itself. Such a one can do no harm, whoever wrote it. */
  public static boolean isSignal(String message) {
    return message.equals(MARKER) || message.startsWith(STOP);
  }

  /** The note that a message names, unless the message is forged. */
  public Optional<Note> read(String message) {
    return message.startsWith(NOTE) && NAME.matcher(message.substring(NOTE.length())).matches()
        ? documents.get(message.substring(NOTE.length()))
        : Optional.empty();
  }

  /** The message of a resync of all these tables that capture has not taken in, if there is one. */
  public Optional<String> pendingResync(Set<Integer> tables) {
    return documents.byKey().entrySet().stream()
        .filter(
            note ->
                note.getValue() instanceof Note.Resync resync
                    && resync.tables().containsAll(tables))
        .map(note -> NOTE + note.getKey())
        .findFirst();
  }

  /** Deletes notes once the batch that holds their effect is committed. */
  public void discard(Collection<String> messages) {
    documents.deleteAll(
        messages.stream().map(message -> message.substring(NOTE.length())).toList());
  }

  private long emit(Connection source, String content) throws SQLException {
    // Only flushed WAL is streamed, and no standby is worth waiting for.
    return Queries.number(
        source,
        "SELECT pg_logical_emit_message(true, ?, ?::text) - '0/0', set_config('synchronous_commit', 'local', true)",
        prefix,
        content);
  }
}
