package dev.lockstep.cli;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.core.state.AppliedTable;
import dev.lockstep.core.state.TableStatus;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.config.PortableConfig;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.view.PrintedViews;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lockstep views}. */
@Command(name = "views", description = "Prints live views for an engine's own catalog.")
final class ViewsCommand extends MirrorCommand {
  @Option(
      names = "--engine",
      required = true,
      paramLabel = "NAME",
      description = "trino, spark, flink or clickhouse")
  private PrintedViews.For engine = PrintedViews.For.TRINO;

  @Option(
      names = "--catalog",
      paramLabel = "NAME",
      description =
          "The lake's name in that engine. Default: lake.trino-catalog, which is lockstep")
  private @Nullable String catalog;

  @Parameters(
      paramLabel = "TABLE",
      description = "A name in the source or in the lake. Default: all")
  private List<String> names = new ArrayList<>();

  @Override
  int execute(PortableConfig portable, MirrorConfig config) {
    List<AppliedTable> named = new ArrayList<>();
    for (TableStatus status : tables(config, names)) {
      AppliedTable applied = status.applied();
      if (applied == null || applied.name() == null) {
        Errors.print(
            err(),
            "warning",
            status.table().name() + " has no target yet, and so gets no view",
            "run this again once `" + commandLine("status") + "` shows it as live");
      } else {
        named.add(applied);
      }
    }
    try (Lake lake = Lake.open(config.lake())) {
      new PrintedViews(lake, engine, requireNonNullElse(catalog, config.lake().trinoCatalog()))
          .statements(named)
          .forEach(statement -> out().print(statement + ";\n\n"));
    }
    return 0;
  }
}
