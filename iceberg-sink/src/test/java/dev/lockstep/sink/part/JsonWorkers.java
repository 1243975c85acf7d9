package dev.lockstep.sink.part;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.json.Json;
import java.util.ArrayList;
import java.util.List;

/** Does parts one after the other, each through its JSON. */
public final class JsonWorkers implements Workers {
  private final Stores stores;
  private int done;
  private int failingPart = -1;

  public JsonWorkers(Stores stores) {
    this.stores = stores;
  }

  public int partsDone() {
    return done;
  }

  /** Makes a part run out of memory once this many others are done. */
  public void failAfter(int parts) {
    failingPart = done + parts;
  }

  @Override
  public int count() {
    return 3;
  }

  @Override
  @SuppressWarnings("unchecked")
  public <R> List<R> run(List<? extends Part<R>> parts) {
    List<R> results = new ArrayList<>();
    for (Part<R> part : parts) {
      if (done++ == failingPart) {
        throw LockstepException.outOfMemory("a part failed");
      }
      Part<R> sent = Json.read(Json.write(part), part.getClass());
      results.add(Json.read(Json.write(sent.run(stores)), part.resultType()));
    }
    return results;
  }
}
