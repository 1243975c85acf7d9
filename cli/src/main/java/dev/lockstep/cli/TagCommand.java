package dev.lockstep.cli;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.cli.status.Units;
import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.error.Spelling;
import dev.lockstep.core.state.Batch;
import dev.lockstep.job.CatchUp;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.config.PortableConfig;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.past.Moment;
import dev.lockstep.sink.past.Tags;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lockstep tag}. */
@Command(name = "tag", description = "Fixes one source commit as an Iceberg tag on every target.")
final class TagCommand extends MirrorCommand {
  @Parameters(paramLabel = "NAME", arity = "0..1", description = "The tag to make or to drop.")
  private @Nullable String name;

  @Option(
      names = "--at",
      paramLabel = "TIME",
      description = "Such as 'midnight' or '2026-03-01 14:30'. Default: now")
  private @Nullable String at;

  @Option(names = "--list", description = "List the tags, each with its time.")
  private boolean list;

  @Option(names = "--drop", description = "Remove the tag from every target.")
  private boolean drop;

  @Override
  int execute(PortableConfig portable, MirrorConfig config) {
    if (list ? name != null || at != null || drop : name == null || (drop && at != null)) {
      throw LockstepException.usage(
          "this is none of the command's three forms",
          "write tag NAME [--at TIME], tag --list or tag --drop NAME");
    }
    requireStarted(config);
    try (Lake lake = Lake.open(config.lake())) {
      Tags tags = new Tags(lake);
      if (name == null) {
        tags.all().forEach(this::print);
      } else if (drop) {
        tags.drop(name);
        out().println("Dropped the tag " + name + ".");
      } else {
        tags.requireFree(name);
        Instant time = time();
        Batch batch = Moment.lastBatch(lake);
        if (time == null || time.isAfter(batch.end().commitTime())) {
          batch = CatchUp.now(portable);
        }
        print(name, tags.create(name, batch, requireNonNullElse(time, batch.end().commitTime())));
      }
    }
    return 0;
  }

  private @Nullable Instant time() {
    String text = at;
    return text == null
        ? null
        : Times.parse(text, Instant.now())
            .orElseThrow(
                () ->
                    LockstepException.usage(
                        Spelling.quote(text) + " is no time", Times.examples()));
  }

  private void print(String tagName, Tags.Tag tag) {
    String tables =
        tag.complete()
            ? Units.count(tag.tables().size(), "table")
            : "unfinished: make it again, or drop it";
    out().println(tagName + "  " + tag.time() + "  " + tables);
  }
}
