import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;

/** Flink SQL in batch mode, which listens on the loopback address alone. */
final class Engine {
  private static final Map<String, String> SETTINGS =
      Map.of(
          "rest.bind-address", "127.0.0.1",
          "jobmanager.bind-host", "127.0.0.1",
          "taskmanager.bind-host", "127.0.0.1",
          "taskmanager.host", "127.0.0.1",
          "parallelism.default", "1",
          "table.local-time-zone", "UTC");

  private TableEnvironment tables;

  void attach(Map<String, String> properties) {
    tables =
        TableEnvironment.create(
            EnvironmentSettings.newInstance()
                .inBatchMode()
                .withConfiguration(Configuration.fromMap(SETTINGS))
                .build());
    tables.executeSql(
        properties.entrySet().stream()
            .map(property -> "'%s' = '%s'".formatted(property.getKey(), property.getValue()))
            .collect(
                Collectors.joining(", ", "CREATE CATALOG lockstep WITH ('type' = 'iceberg', ", ")")));
  }

  List<List<Object>> query(String sql) {
    List<List<Object>> rows = new ArrayList<>();
    tables.executeSql(sql).collect().forEachRemaining(row -> rows.add(fields(row)));
    return rows;
  }

  private static List<Object> fields(Row row) {
    return IntStream.range(0, row.getArity()).mapToObj(row::getField).toList();
  }
}
