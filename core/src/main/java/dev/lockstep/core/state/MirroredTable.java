package dev.lockstep.core.state;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.lockstep.core.json.OptionalKey;
import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.source.TableDescription;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What capture knows about one source table.
 *
 * @param id never changes and is never reused; it names the changelog
 * @param source its latest description, without the columns that are left out
 * @param leaves the OIDs of the relations that hold its rows: its partitions, or itself
 * @param resets those not yet applied, oldest first
 * @param epoch the last batch that changed it in a way that its live view cannot merge
 * @param comments by attribute number, with the table's own under 0
 */
public record MirroredTable(
    int id,
    LakeName name,
    TableDescription source,
    ColumnChoice choice,
    Shape shape,
    Set<Long> leaves,
    List<Reset> resets,
    long epoch,
    TableState state,
    @OptionalKey TableRules rules,
    @OptionalKey Past past,
    @OptionalKey Map<Integer, String> comments) {

  /** The state's values are stored beside its name, where the first release looks for them. */
  @JsonCreator
  static MirroredTable parse(
      @JsonProperty("id") int id,
      @JsonProperty("name") LakeName name,
      @JsonProperty("source") TableDescription source,
      @JsonProperty("choice") ColumnChoice choice,
      @JsonProperty("shape") Shape shape,
      @JsonProperty("leaves") Set<Long> leaves,
      @JsonProperty("resets") List<Reset> resets,
      @JsonProperty("epoch") long epoch,
      @JsonProperty("state") @Nullable String stateName,
      @JsonProperty("awaited") @Nullable CopyRequest awaited,
      @JsonProperty("pause") @Nullable String pause,
      @JsonProperty("dropped_at") @Nullable Instant droppedAt,
      @JsonProperty("rules") @Nullable TableRules rules,
      @JsonProperty("past") @Nullable Past past,
      @JsonProperty("comments") @Nullable Map<Integer, String> comments) {
    TableState state = TableState.parse(stateName, awaited, pause, droppedAt);
    return new MirroredTable(
        id,
        name,
        source,
        choice,
        shape,
        leaves,
        resets,
        epoch,
        state,
        requireNonNullElse(rules, TableRules.NONE),
        requireNonNullElse(past, Past.NONE),
        requireNonNullElse(comments, Map.of()));
  }

  /** A table of which nothing is known but its description. */
  public static MirroredTable of(
      int id,
      LakeName name,
      TableDescription source,
      ColumnChoice choice,
      Shape shape,
      long epoch,
      TableState state) {
    return new MirroredTable(
        id,
        name,
        source,
        choice,
        shape,
        Set.of(),
        List.of(),
        epoch,
        state,
        TableRules.NONE,
        Past.NONE,
        Map.of());
  }

  @JsonProperty("awaited")
  public @Nullable CopyRequest awaited() {
    return state.awaited();
  }

  @JsonProperty("pause")
  public @Nullable String pause() {
    return state.pause();
  }

  @JsonProperty("dropped_at")
  public @Nullable Instant droppedAt() {
    return state.droppedAt();
  }

  /** Whether it has given up its name. A paused table keeps its name though it was dropped. */
  public boolean isGone() {
    return state instanceof TableState.Gone;
  }

  /** Whether its changes are being captured. */
  public boolean isFollowed() {
    return state instanceof TableState.Streaming || state instanceof TableState.Copying;
  }

  /** Whether its target and its changelog together give all its rows. */
  public boolean isComplete() {
    return state.awaited() == null;
  }

  public List<Column> columns() {
    return shape.columnsAt(shape.current());
  }

  public MirroredTable describedAs(
      LakeName newName, TableDescription newSource, ColumnChoice newChoice, Shape newShape) {
    return new MirroredTable(
        id, newName, newSource, newChoice, newShape, leaves, resets, epoch, state, rules, past,
        comments);
  }

  public MirroredTable withLeaves(Set<Long> others) {
    return new MirroredTable(
        id,
        name,
        source,
        choice,
        shape,
        Set.copyOf(others),
        resets,
        epoch,
        state,
        rules,
        past,
        comments);
  }

  public MirroredTable withResets(List<Reset> others) {
    return new MirroredTable(
        id,
        name,
        source,
        choice,
        shape,
        leaves,
        List.copyOf(others),
        epoch,
        state,
        rules,
        past,
        comments);
  }

  public MirroredTable withEpoch(long batch) {
    return new MirroredTable(
        id, name, source, choice, shape, leaves, resets, batch, state, rules, past, comments);
  }

  public MirroredTable withState(TableState next) {
    return new MirroredTable(
        id, name, source, choice, shape, leaves, resets, epoch, next, rules, past, comments);
  }

  public MirroredTable withRules(TableRules others) {
    return new MirroredTable(
        id, name, source, choice, shape, leaves, resets, epoch, state, others, past, comments);
  }

  public MirroredTable withPast(Past other) {
    return new MirroredTable(
        id, name, source, choice, shape, leaves, resets, epoch, state, rules, other, comments);
  }

  /** Takes no comment on a column that is left out. */
  public MirroredTable withComments(Map<Integer, String> all) {
    Map<Integer, String> kept = new TreeMap<>(all);
    kept.keySet().removeIf(choice::omits);
    return new MirroredTable(
        id, name, source, choice, shape, leaves, resets, epoch, state, rules, past, kept);
  }

  /** A digest, never 0, of what an apply has to follow even if no row changes. */
  public int traits() {
    return Objects.hash(rules.history(), comments, past.purge()) << 1 | 1;
  }
}
