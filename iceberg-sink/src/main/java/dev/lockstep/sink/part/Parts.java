package dev.lockstep.sink.part;

import dev.lockstep.sink.lake.Purge;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.lake.TableFolder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does the steps of one apply or compaction: a small one here and now, and any other as parts that
 * go to the workers.
 */
public final class Parts {
  private static final Logger LOG = LoggerFactory.getLogger(Parts.class);

  /** Parts are made and their results taken in a few at a time, as both may be large. */
  private static final int PARTS_PER_WORKER = 16;

  private static final Pattern LABELLED = Pattern.compile("-w\\p{XDigit}{16}-[^/]*$");

  private final Stores stores;
  private final Workers workers;
  private final Limits limits;
  private final Scratch scratch;
  private boolean started;

  public Parts(Stores stores, Workers workers, Limits limits, Table target) {
    this(stores, workers, limits, target, "");
  }

  /**
   * @param purpose starts the names of its files, and ends with a hyphen unless it is empty
   */
  public Parts(Stores stores, Workers workers, Limits limits, Table target, String purpose) {
    this.stores = stores;
    this.workers = workers;
    this.limits = limits;
    String label =
        purpose + "w" + Long.toHexString(UUID.randomUUID().getLeastSignificantBits()) + "-";
    this.scratch = new Scratch(TableFolder.of(target), label);
  }

  /** Whether a file is from some apply or compaction, and so not from a copy. */
  public static boolean wrote(String location) {
    return LABELLED.matcher(location).find();
  }

  /** The target's store, which also holds the temporary files. */
  public FileIO io() {
    return stores.target();
  }

  public Limits limits() {
    return limits;
  }

  public Scratch scratch() {
    return scratch;
  }

  public int workerCount() {
    return Math.max(1, workers.count());
  }

  public <T> boolean isSmall(List<T> items, ToLongFunction<T> cost) {
    return items.stream().mapToLong(cost).sum() <= limits.inlineCost();
  }

  /** Makes a part of each group of neighbouring items, and hands over each result in turn. */
  public <T, R> void run(
      List<T> items,
      ToLongFunction<T> cost,
      Function<List<T>, Part<R>> part,
      BiConsumer<List<T>, R> result) {
    long total = items.stream().mapToLong(cost).sum();
    long count =
        Math.max(
            total / limits.partCost() + 1,
            Math.min(workerCount(), 2 * total / limits.inlineCost()));
    boolean small = isSmall(items, cost);
    runGroups(split(items, cost, small ? 1 : count), small, part, result);
  }

  /** The same for groups that the caller has made. */
  public <T, R> void runGroups(
      List<T> groups, boolean inline, Function<T, Part<R>> part, BiConsumer<T, R> result) {
    started |= !groups.isEmpty();
    if (inline) {
      groups.forEach(group -> result.accept(group, part.apply(group).run(stores)));
      return;
    }
    int atOnce = PARTS_PER_WORKER * workerCount();
    for (int from = 0; from < groups.size(); from += atOnce) {
      ship(groups.subList(from, Math.min(groups.size(), from + atOnce)), part, result);
    }
  }

  /** Neighbours stay together, so that rising keys give files that do not overlap. */
  public static <T> List<List<T>> split(List<T> items, ToLongFunction<T> cost, long count) {
    double total = Math.max(1, items.stream().mapToLong(cost).sum());
    Map<Long, List<T>> groups = new TreeMap<>();
    long before = 0;
    for (T item : items) {
      long own = cost.applyAsLong(item);
      long group = Math.min(count - 1, (long) ((before + own / 2.0) / total * count));
      groups.computeIfAbsent(group, number -> new ArrayList<>()).add(item);
      before += own;
    }
    return List.copyOf(groups.values());
  }

  /**
   * Does work whose files an edit will commit. If the work fails, or the edit is refused, all files
   * with the label are deleted, also those of parts whose results never arrived.
   */
  public void writeFor(TableEdit edit, Runnable work) {
    edit.ifRefused(this::deleteFiles);
    try {
      work.run();
    } catch (RuntimeException | OutOfMemoryError e) {
      if (started && !Thread.currentThread().isInterrupted()) {
        deleteFiles();
      }
      throw e;
    }
  }

  private <T, R> void ship(List<T> groups, Function<T, Part<R>> make, BiConsumer<T, R> result) {
    int longest = limits.messageLength();
    List<Envelope> envelopes = new ArrayList<>();
    List<Class<R>> types = new ArrayList<>();
    for (T group : groups) {
      Part<R> part = make.apply(group);
      Envelope.Message message = Envelope.Message.of(part, io(), scratch, longest);
      envelopes.add(
          new Envelope(part.getClass().getName(), part.unbounded(), message, scratch, longest));
      types.add(part.resultType());
    }
    List<Envelope.Message> answers = workers.run(envelopes);
    for (int i = 0; i < groups.size(); i++) {
      result.accept(groups.get(i), answers.get(i).read(io(), types.get(i)));
      answers.get(i).delete(io());
      envelopes.get(i).part().delete(io());
    }
  }

  private void deleteFiles() {
    try {
      Purge.delete(
          io(),
          scratch.table().list(io()).stream()
              .map(FileInfo::location)
              .filter(file -> file.contains("-" + scratch.label()))
              .toList());

    } catch (RuntimeException e) {
      LOG.debug("left the files of failed work to the sweep for orphans", e);
    }
  }
}
