package dev.lockstep.mirror.config;

import dev.lockstep.core.retention.Lifetimes;
import dev.lockstep.core.selection.Scope;
import dev.lockstep.core.selection.Selection;
import dev.lockstep.ddl.TriggerOptions;
import dev.lockstep.postgres.connection.SourceConfig;
import dev.lockstep.postgres.copy.LeafReader;
import dev.lockstep.sink.commit.Publisher;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * All settings of one mirror, checked and with defaults filled in. It holds secrets, so it is not
 * serializable: operators carry a {@link PortableConfig}.
 *
 * @param captureInterval how long a batch collects transactions
 * @param maxHold how long one table may keep the others from showing new batches
 * @param visibilityDelay how long after it is written a watermark takes effect
 * @param retention how long change feeds and dropped tables are kept
 * @param queryAge how long the files of a running query are kept
 * @param eraseWithin the time in which a deleted row must leave every file, if there is one
 */
public record MirrorConfig(
    String name,
    SourceConfig source,
    LakeSettings lake,
    Selection selection,
    Duration captureInterval,
    Duration applyInterval,
    Duration maxHold,
    Duration visibilityDelay,
    Duration retention,
    Duration queryAge,
    @Nullable Duration eraseWithin,
    int parallelism,
    OnLostSlot onLostSlot,
    CopyConfig copy,
    DdlConfig ddl) {
  /** PostgreSQL's 63 bytes for a name, less the prefix of the slot's. */
  public static final int MAX_NAME_LENGTH = 54;

  public Lifetimes lifetimes() {
    return Lifetimes.of(retention, queryAge, eraseWithin);
  }

  public Scope scope() {
    return new Scope(
        selection,
        lake.prefix(),
        lake.ownNamespace(),
        source.manageIdentity(),
        ddl.onDestructive());
  }

  public TriggerOptions triggerOptions() {
    return new TriggerOptions(
        ddl.includeQuery(),
        ddl.maxMessageBytes(),
        source.manageIdentity(),
        source.subscribersPrepared());
  }

  public LeafReader.Rules readerRules() {
    return new LeafReader.Rules(slotName(), selection.maskKey());
  }

  public Publisher publisher(Lake opened) {
    return new Publisher(opened, visibilityDelay, maxHold);
  }

  /** The name of the mirror's replication slot and of its publication. */
  public String slotName() {
    return source.slotName();
  }
}
