package dev.lockstep.sink.apply;

import dev.lockstep.sink.part.FileRef;
import dev.lockstep.sink.part.Part;
import dev.lockstep.sink.part.Scratch;
import dev.lockstep.sink.part.Stores;
import dev.lockstep.sink.row.RowKey;
import java.util.List;
import java.util.Set;

/**
 * Writes the keys of the deletes in some changelog files.
 *
 * @param target all files of the target
 */
record ScanDeletes(
    TableForm form,
    Changes.Ref changes,
    List<FileRef> target,
    int buckets,
    Scratch scratch,
    long bufferBytes)
    implements Part<ScanDeletes.Result> {

  /**
   * What a scan found.
   *
   * @param candidates the indexes of the target's files that may hold the deleted rows
   */
  record Result(KeyFile keys, Set<Integer> candidates) {}

  @Override
  public Result run(Stores stores) {
    CandidateFiles candidates =
        new CandidateFiles(form, target.stream().map(FileRef::open).toList(), KeyRange::mayBeIn);
    RowKey key = form.newKey();
    Changes opened = changes.open(stores.changelog());
    KeyFile keys =
        KeyFile.write(
            stores.target(),
            scratch,
            buckets,
            bufferBytes,
            out ->
                opened.read(
                    form.identity(),
                    (file, row) -> {
                      if (row.isDelete()) {
                        out.visit(key.of(row), row.sequence(), 0, 0);
                        candidates.add(row);
                      }
                    }));
    return new Result(keys, candidates.indexes());
  }

  @Override
  public Class<Result> resultType() {
    return Result.class;
  }
}
