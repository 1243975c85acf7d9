package dev.lockstep.engines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.sink.lake.LocalFileIO;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;

/** An engine that reads no views, and is given one table's metadata file through a script. */
enum ScriptedReader {
  CLICKHOUSE("node/bin/node", "clickhouse.js"),
  POLARS("polars/bin/python", "read_polars.py");

  static final Path PARTS =
      Path.of(
          System.getenv()
              .getOrDefault(
                  "LOCKSTEP_PARTS", System.getProperty("user.home") + "/.cache/lockstep/parts"));

  private final String program;
  private final String script;

  ScriptedReader(String program, String script) {
    this.program = program;
    this.script = script;
  }

  /** For each query of {@code t}, its rows with "|" between them, or "error: " and a message. */
  List<String> answers(Table table, List<String> queries) throws IOException, InterruptedException {
    assertThat(PARTS.resolve(program)).as("run testing/cluster-tests/install-parts").exists();
    List<String> command = new ArrayList<>();
    command.add(PARTS.resolve(program).toString());
    command.add("src/test/resources/dev/lockstep/engines/" + script);
    command.add(LocalFileIO.path(TableUtil.metadataFileLocation(table)).toString());
    command.addAll(queries);
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
    builder.environment().put("NODE_PATH", PARTS.resolve("chdb/node_modules").toString());
    Process process = builder.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output.lines().toList();
  }
}
