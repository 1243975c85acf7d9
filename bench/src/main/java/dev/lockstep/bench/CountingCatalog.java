package dev.lockstep.bench;

import static java.util.Objects.requireNonNull;

import dev.lockstep.core.runtime.Threads;
import dev.lockstep.sink.lake.LocalFileIO;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.view.ViewOperations;

/** A catalog in a folder that counts its loads and commits, and can make each of them slow. */
public final class CountingCatalog extends JdbcCatalog {
  static final AtomicLong REQUESTS = new AtomicLong();

  private static final String DELAY = "delay-millis";
  private static final String HIDDEN_URI = "slow-uri";

  private long delay;

  /**
   * Lockstep polls SQLite more often than a remote catalog, so a slow one does not show its URI.
   */
  static Map<String, String> properties(Path folder, int delayMillis) {
    return Map.of(
        "catalog-impl",
        CountingCatalog.class.getName(),
        "io-impl",
        CountingFileIO.class.getName(),
        delayMillis == 0 ? "uri" : HIDDEN_URI,
        "jdbc:sqlite:" + folder.resolve("catalog.db"),
        "warehouse",
        LocalFileIO.location(folder),
        "jdbc.schema-version",
        "V1",
        "jdbc.busy_timeout",
        "60000",
        "jdbc.journal_mode",
        "TRUNCATE",
        DELAY,
        Integer.toString(delayMillis));
  }

  static CountingCatalog open(Path folder) {
    CountingCatalog catalog = new CountingCatalog();
    catalog.initialize("lockstep", properties(folder, 0));
    return catalog;
  }

  @Override
  public void initialize(String name, Map<String, String> properties) {
    Map<String, String> all = new HashMap<>(properties);
    all.computeIfAbsent("uri", key -> properties.get(HIDDEN_URI));
    delay = Long.parseLong(properties.getOrDefault(DELAY, "0"));
    super.initialize(name, all);
  }

  @Override
  protected TableOperations newTableOps(TableIdentifier table) {
    return counted(TableOperations.class, super.newTableOps(table));
  }

  @Override
  protected ViewOperations newViewOps(TableIdentifier view) {
    return counted(ViewOperations.class, super.newViewOps(view));
  }

  /** Operations are made for each load, and then serve refreshes and commits. */
  private <T> T counted(Class<T> type, T real) {
    request();
    return type.cast(
        java.lang.reflect.Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              if (method.getName().equals("refresh")
                  || (method.getName().equals("commit") && arguments[0] != arguments[1])) {
                request();
              }
              try {
                return method.invoke(real, arguments);
              } catch (java.lang.reflect.InvocationTargetException e) {
                throw requireNonNull(e.getCause());
              }
            }));
  }

  private void request() {
    REQUESTS.incrementAndGet();
    Threads.sleep(Duration.ofMillis(delay));
  }
}
