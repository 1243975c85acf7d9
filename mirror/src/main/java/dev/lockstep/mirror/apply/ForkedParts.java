package dev.lockstep.mirror.apply;

import static java.util.Objects.requireNonNull;

import dev.lockstep.core.json.Json;
import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.runtime.Threads;
import dev.lockstep.mirror.task.TaskContext;
import dev.lockstep.sink.part.Part;
import dev.lockstep.sink.part.Workers;
import dev.lockstep.sink.targets.DivergedException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Has the job's workers do parts. Only a few are forked ahead, so that tables take turns. */
record ForkedParts(TaskContext context, int table, @Nullable LakeName name) implements Workers {
  @Override
  public int count() {
    return context.config().parallelism();
  }

  @Override
  public <R> List<R> run(List<? extends Part<R>> parts) {
    List<CompletableFuture<R>> results = new ArrayList<>();
    for (Part<R> part : parts) {
      awaitRoom(results);
      results.add(
          context.fork(RunPart.of(table, name, part)).thenApply(result -> unwrap(part, result)));
    }
    return results.stream().map(Threads::join).toList();
  }

  /** Throws the failure of any part so far, as the rest would be in vain. */
  private <R> void awaitRoom(List<CompletableFuture<R>> forked) {
    CompletableFuture<?>[] running =
        forked.stream().filter(part -> !part.isDone()).toArray(CompletableFuture<?>[]::new);
    if (running.length > count()) {
      Threads.join(CompletableFuture.anyOf(running));
    }
    forked.stream().filter(CompletableFuture::isCompletedExceptionally).forEach(Threads::join);
  }

  private static <R> R unwrap(Part<R> part, RunPart.Result result) {
    if (result.json() == null) {
      throw new DivergedException(requireNonNull(result.divergence()));
    }
    return Json.read(result.json(), part.resultType());
  }
}
