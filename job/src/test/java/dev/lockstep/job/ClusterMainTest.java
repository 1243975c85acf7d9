package dev.lockstep.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.testkit.TestDatabase;
import dev.lockstep.testkit.TestPostgres;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClusterMainTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "jobmanager.rpc.address, jobmanager",
    "rest.address, 192.0.2.1",
    "execution.target, kubernetes-session"
  })
  void embeddedLakeIsRefusedOnSeveralMachines(String key, String value) throws IOException {
    List<String> arguments =
        arguments("{name: shop, source: {url: 'postgresql://127.0.0.1:1/shop'}}");

    assertThatThrownBy(() -> ClusterMain.prepare(cluster(Map.of(key, value)), arguments))
        .isInstanceOf(LockstepException.class)
        .hasMessageContaining("embedded lake");
    assertThat(folder.resolve("lake")).doesNotExist();
  }

  @Test
  void sourceThatIsDownStopsOnlyAFirstStart() throws IOException {
    try (TestMirror mirror = new TestMirror(folder)) {
      String gone = mirror.source().url() + "_gone";
      List<String> arguments = arguments(mirror.connectTo(gone).yaml());
      assertThatThrownBy(() -> ClusterMain.prepare(cluster(Map.of()), arguments))
          .hasMessageContaining("_gone");

      mirror.lake().batches().table(); // Creates the first of its tables.
      StreamExecutionEnvironment env = cluster(Map.of());
      ClusterMain.prepare(env, arguments);
      assertThat(env.getTransformations()).isNotEmpty();
    }
  }

  @Test
  void readerThatIsNotOnTheClassPathIsNamed() throws IOException {
    List<String> arguments =
        arguments(
            "{name: shop, source: {url: 'postgresql://127.0.0.1:1/shop', reader: flink-cdc}}");

    assertThatThrownBy(() -> ClusterMain.prepare(cluster(Map.of()), arguments))
        .hasMessageContaining("flink-cdc, which is not on the job's class path");
  }

  @Test
  void wrongArgumentsAreExplainedInTheMessage() {
    assertThatThrownBy(() -> ClusterMain.main(new String[] {"lockstep.yaml"}))
        .hasMessageContainingAll("-c FILE", "hint:");
  }

  @Test
  void jobGraphHoldsNoSecretAndRestartsWithoutCheckpoints() throws IOException {
    try (TestDatabase source = TestPostgres.shared().newDatabase()) {
      StreamExecutionEnvironment env = cluster(Map.of("rest.address", "localhost"));
      ClusterMain.prepare(
          env, arguments("{name: graph, source: {url: '%s'}}".formatted(source.url())));
      StreamGraph graph = env.getStreamGraph();

      assertThat(graph.getJobName()).isEqualTo("lockstep_graph");
      assertThat(graph.getJobConfiguration().get(RestartStrategyOptions.RESTART_STRATEGY))
          .isEqualTo("exponential-delay");
      assertThat(
              new String(
                  InstantiationUtil.serializeObject(graph.getJobGraph()),
                  StandardCharsets.ISO_8859_1))
          .contains(folder.toString())
          .doesNotContain(source.server().password());
    }
  }

  private List<String> arguments(String yaml) throws IOException {
    return List.of("-c", Files.writeString(folder.resolve("lockstep.yaml"), yaml).toString());
  }

  private static StreamExecutionEnvironment cluster(Map<String, String> settings) {
    return new StreamExecutionEnvironment(Configuration.fromMap(settings));
  }
}
