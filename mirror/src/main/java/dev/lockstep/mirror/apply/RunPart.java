package dev.lockstep.mirror.apply;

import dev.lockstep.core.json.Json;
import dev.lockstep.core.name.LakeName;
import dev.lockstep.mirror.task.Lane;
import dev.lockstep.mirror.task.Task;
import dev.lockstep.mirror.task.TaskContext;
import dev.lockstep.sink.part.Part;
import dev.lockstep.sink.round.ApplyJob;
import dev.lockstep.sink.targets.Targets;
import org.jspecify.annotations.Nullable;

/**
 * One part of a large apply.
 *
 * @param name the target's, as the last round recorded it
 * @param type the name of its class
 * @param part as JSON
 */
record RunPart(int table, @Nullable LakeName name, String type, String part, Lane lane)
    implements Task<RunPart.Result> {
  /** Either the part's result as JSON, or why only a new copy can make the target right. */
  record Result(@Nullable String json, @Nullable String divergence) {}

  static RunPart of(int table, @Nullable LakeName name, Part<?> part) {
    return new RunPart(
        table,
        name,
        part.getClass().getName(),
        Json.write(part),
        part.unbounded() ? Lane.LONG_PART : Lane.PART);
  }

  @Override
  public Result run(TaskContext context) {
    try {
      Part<?> work = Json.read(part, Class.forName(type).asSubclass(Part.class));
      return new Result(
          Json.write(work.run(new Targets(context.lake()).stores(table, name))), null);
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException(e);
    } catch (RuntimeException e) {
      return new Result(null, ApplyJob.divergence(context.lake(), e).orElseThrow(() -> e));
    }
  }

  @Override
  public Class<Result> resultType() {
    return Result.class;
  }
}
