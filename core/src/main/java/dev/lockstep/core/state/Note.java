package dev.lockstep.core.state;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.lockstep.core.json.OptionalKey;
import dev.lockstep.core.json.StoredDocument;
import dev.lockstep.core.source.CatalogChange;
import java.util.Map;
import java.util.Set;

/** Tells capture of something that the stream does not show, at a place among its transactions. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
@JsonSubTypes({
  @JsonSubTypes.Type(value = Note.Observed.class, name = "observed"),
  @JsonSubTypes.Type(value = Note.Copied.class, name = "copied"),
  @JsonSubTypes.Type(value = Note.CopyFailed.class, name = "copy_failed"),
  @JsonSubTypes.Type(value = Note.Recopy.class, name = "recopy"),
  @JsonSubTypes.Type(value = Note.Resync.class, name = "resync"),
  @JsonSubTypes.Type(value = Note.Commented.class, name = "commented"),
  @JsonSubTypes.Type(value = Note.Purge.class, name = "purge")
})
@StoredDocument(name = "note")
public sealed interface Note {
  /**
   * The catalog differs from what capture knows.
   *
   * @param history the number of the source history in which the OIDs have meaning
   */
  record Observed(int history, CatalogChange change) implements Note {}

  /**
   * A copy of these partitions, or of the table itself, is staged in the lake.
   *
   * @param stamps each leaf's stamp in the publication, from before its snapshot
   * @param empty the leaves that had no rows
   * @param unwritten whether none of them had ever had a row by the time its changes were streamed
   */
  record Copied(
      int table,
      long generation,
      Set<Long> leaves,
      Reset.Copy copy,
      @OptionalKey Map<Long, Long> stamps,
      @OptionalKey Set<Long> empty,
      @OptionalKey boolean unwritten)
      implements Note {

    public Copied {
      stamps = requireNonNullElse(stamps, Map.of());
      empty = requireNonNullElse(empty, Set.of());
    }
  }

  record CopyFailed(int table, long generation, String reason) implements Note {}

  /** Lockstep found that a table's changes do not add up. */
  record Recopy(int table, String reason) implements Note {}

  /** A person wants these tables copied again, which also ends their pause. */
  record Resync(Set<Integer> tables) implements Note {}

  /**
   * These tables have other comments than capture knows.
   *
   * @param comments by a table's OID, as {@link MirroredTable} has them
   */
  record Commented(int history, Map<Long, Map<Integer, String>> comments) implements Note {}

  /** A person wants these tables forgotten if they are gone, and else their ended columns. */
  record Purge(Set<Integer> tables) implements Note {}
}
