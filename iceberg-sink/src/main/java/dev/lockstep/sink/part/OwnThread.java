package dev.lockstep.sink.part;

import java.util.List;

/** Does the parts one after the other, for a command that runs without a job. */
public record OwnThread(Stores stores) implements Workers {
  @Override
  public int count() {
    return 1;
  }

  @Override
  public <R> List<R> run(List<? extends Part<R>> parts) {
    return parts.stream().map(part -> part.run(stores)).toList();
  }
}
