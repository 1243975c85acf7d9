package dev.lockstep.core.state;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.core.json.OptionalKey;
import dev.lockstep.core.json.StoredDocument;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A point between two source transactions, with all that capture needs to go on from there.
 *
 * @param batch the batch that ends here; 0 before the mirror has a slot
 * @param sequence the number of the last change, counted over the mirror's life
 * @param position the LSN up to which the WAL has been read; 0 while a slot is being created
 * @param lastCommit the last transaction read, by which a restored source is told from ours
 * @param ignoredMessages how many logical messages claimed to be ours and were not
 */
@StoredDocument(name = "boundary")
public record Boundary(
    long batch,
    long sequence,
    SourceHistory history,
    long position,
    @Nullable SourceCommit lastCommit,
    int nextTableId,
    List<MirroredTable> tables,
    long ignoredMessages,
    @OptionalKey StreamBasis basis,
    @OptionalKey RuleMemory rules,
    @OptionalKey NameLimits limits) {

  public Boundary {
    basis = requireNonNullElse(basis, StreamBasis.NONE);
    rules = requireNonNullElse(rules, RuleMemory.NONE);
    limits = requireNonNullElse(limits, NameLimits.NONE);
  }

  /** A boundary with nothing known of the source but its tables. */
  public Boundary(
      long batch,
      long sequence,
      SourceHistory history,
      long position,
      @Nullable SourceCommit lastCommit,
      int nextTableId,
      List<MirroredTable> tables,
      long ignoredMessages) {
    this(
        batch,
        sequence,
        history,
        position,
        lastCommit,
        nextTableId,
        tables,
        ignoredMessages,
        StreamBasis.NONE,
        RuleMemory.NONE,
        NameLimits.NONE);
  }

  /** A position as PostgreSQL prints it. */
  public static String lsn(long position) {
    return String.format("%X/%X", position >>> 32, position & 0xffffffffL);
  }

  /** The time of the last transaction read, or the epoch before the first. */
  public Instant commitTime() {
    return lastCommit == null ? Instant.EPOCH : lastCommit.time();
  }

  public Optional<MirroredTable> table(int id) {
    return tables.stream().filter(table -> table.id() == id).findFirst();
  }
}
