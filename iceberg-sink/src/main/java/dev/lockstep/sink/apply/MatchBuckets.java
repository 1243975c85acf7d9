package dev.lockstep.sink.apply;

import dev.lockstep.core.runtime.MemoryBudget;
import dev.lockstep.sink.part.Limits;
import dev.lockstep.sink.part.Part;
import dev.lockstep.sink.part.Positions;
import dev.lockstep.sink.part.Stores;
import java.util.List;
import org.apache.iceberg.io.FileIO;

/**
 * Matches the keys in some buckets, one bucket at a time.
 *
 * @param keys about how many deletes a bucket has
 */
record MatchBuckets(
    boolean keyed, List<KeyFile> deletes, List<KeyFile> inserts, List<KeyFile> target, long keys)
    implements Part<Matches.Result> {

  @Override
  public Matches.Result run(Stores stores) {
    Positions cancelled = new Positions();
    Positions dead = new Positions();
    long[] missing = {0};
    for (int i = 0; i < deletes.get(0).buckets(); i++) {
      int bucket = i;
      MemoryBudget.PROCESS.reserve(
          keys * Limits.BYTES_PER_KEY,
          () -> {
            Matches.Result found = match(stores.target(), bucket);
            cancelled.addAll(found.cancelledInserts());
            dead.addAll(found.deadRows());
            missing[0] += found.missing();
          });
    }
    return new Matches.Result(cancelled, dead, missing[0]);
  }

  @Override
  public Class<Matches.Result> resultType() {
    return Matches.Result.class;
  }

  private Matches.Result match(FileIO io, int bucket) {
    Matches matches = new Matches(keyed);
    deletes.forEach(file -> matches.addDeletes(io, file.only(bucket, 1)));
    inserts.forEach(file -> file.only(bucket, 1).read(io, matches::offerInsert));
    target.forEach(file -> matches.offerTargetRows(io, file.only(bucket, 1)));
    return matches.result();
  }
}
