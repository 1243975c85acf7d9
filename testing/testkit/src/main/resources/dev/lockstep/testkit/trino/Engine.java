import io.trino.Session;
import io.trino.plugin.iceberg.IcebergPlugin;
import io.trino.plugin.memory.MemoryPlugin;
import io.trino.spi.type.TimeZoneKey;
import io.trino.testing.MaterializedRow;
import io.trino.testing.StandaloneQueryRunner;
import io.trino.testing.TestingSession;
import java.util.List;
import java.util.Map;

/** A one-node Trino, which listens on the loopback address alone, and keeps views in "own". */
final class Engine {
  private static final String CATALOG = "lockstep";

  private final StandaloneQueryRunner runner;
  private boolean attached;

  Engine() {
    Session session =
        TestingSession.testSessionBuilder()
            .setCatalog(CATALOG)
            .setSchema("public")
            .setTimeZoneKey(TimeZoneKey.UTC_KEY)
            .build();
    runner = new StandaloneQueryRunner(session);
    runner.installPlugin(new IcebergPlugin());
    runner.installPlugin(new MemoryPlugin());
    runner.createCatalog("own", "memory", Map.of());
  }

  void attach(Map<String, String> properties) {
    if (attached) {
      runner.execute("DROP CATALOG " + CATALOG);
    }
    runner.createCatalog(CATALOG, "iceberg", properties);
    attached = true;
  }

  List<List<Object>> query(String sql) {
    return runner.execute(sql).getMaterializedRows().stream()
        .map(MaterializedRow::getFields)
        .toList();
  }
}
