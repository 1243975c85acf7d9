package dev.lockstep.sink.lake;

import dev.lockstep.core.runtime.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.DelegateFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SupportsStorageCredentials;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The store of a table in a REST catalog, which may have vended credentials that end. Refreshing a
 * table does not renew them, so it is loaded again when they are used after half of their life.
 */
@SuppressWarnings("serial") // It never leaves its process.
final class RenewingIO implements DelegateFileIO {
  private static final Logger LOG = LoggerFactory.getLogger(RenewingIO.class);

  /** For a catalog that does not say when they end. No store's last less than fifteen minutes. */
  private static final Duration ASSUMED_LIFE = Duration.ofMinutes(10);

  private static final Duration AFTER_FAILURE = Duration.ofSeconds(1);

  /**
   * The client closes the store of a table that nobody holds, and a stream may still be using it.
   */
  private static final Duration STREAMS_LAST = Duration.ofHours(1);

  private record Loaded(Table table, Instant at) {}

  private final Supplier<Table> load;
  private final Deque<Loaded> replaced = new ArrayDeque<>();
  private Table table;
  private Instant renewAt;

  RenewingIO(Table table, Supplier<Table> load) {
    this.load = load;
    this.table = table;
    this.renewAt = halfLife(table.io());
  }

  private synchronized DelegateFileIO current() {
    Instant now = Instant.now();
    if (now.isAfter(renewAt)) {
      renewAt = now.plus(AFTER_FAILURE);
      loadSameTable()
          .ifPresent(
              fresh -> {
                replaced.removeIf(old -> old.at().plus(STREAMS_LAST).isBefore(now));
                replaced.add(new Loaded(table, now));
                table = fresh;
                renewAt = halfLife(fresh.io());
              });
    }
    return (DelegateFileIO) table.io();
  }

  /** Its name may be another table's by now. The old credentials serve for as long as they do. */
  private Optional<Table> loadSameTable() {
    try {
      return Optional.of(load.get()).filter(fresh -> fresh.location().equals(table.location()));
    } catch (RuntimeException e) {
      Threads.throwIfInterrupted();
      LOG.debug("cannot renew the credentials of {}: {}", table.name(), e.getClass().getName());
      return Optional.empty();
    }
  }

  private static Instant halfLife(FileIO io) {
    List<Map<String, String>> settings = new ArrayList<>(List.of(io.properties()));
    if (io instanceof SupportsStorageCredentials vended) {
      vended.credentials().forEach(credential -> settings.add(credential.config()));
    }
    Instant now = Instant.now();
    Duration life =
        settings.stream()
            .flatMap(map -> map.entrySet().stream())
            .filter(setting -> setting.getKey().contains("token-expires-at"))
            .map(
                setting ->
                    Duration.between(now, Instant.ofEpochMilli(Long.parseLong(setting.getValue()))))
            .min(Comparator.naturalOrder())
            .orElse(ASSUMED_LIFE);
    return now.plus(Collections.max(List.of(life.dividedBy(2), AFTER_FAILURE)));
  }

  @Override
  public InputFile newInputFile(String location) {
    return current().newInputFile(location);
  }

  @Override
  public InputFile newInputFile(String location, long length) {
    return current().newInputFile(location, length);
  }

  @Override
  public OutputFile newOutputFile(String location) {
    return current().newOutputFile(location);
  }

  @Override
  public void deleteFile(String location) {
    current().deleteFile(location);
  }

  @Override
  public void deleteFiles(Iterable<String> locations) {
    current().deleteFiles(locations);
  }

  @Override
  public Iterable<FileInfo> listPrefix(String prefix) {
    return current().listPrefix(prefix);
  }

  @Override
  public void deletePrefix(String prefix) {
    current().deletePrefix(prefix);
  }

  @Override
  public synchronized Map<String, String> properties() {
    return table.io().properties();
  }
}
