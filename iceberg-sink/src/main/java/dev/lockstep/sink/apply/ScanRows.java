package dev.lockstep.sink.apply;

import dev.lockstep.core.runtime.MemoryBudget;
import dev.lockstep.sink.part.Limits;
import dev.lockstep.sink.part.Part;
import dev.lockstep.sink.part.Scratch;
import dev.lockstep.sink.part.Stores;
import dev.lockstep.sink.row.RowKey;
import dev.lockstep.sink.row.TargetCursor;
import dev.lockstep.sink.targets.TargetFile;
import java.util.List;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Writes the keys of the inserts in some changelog files, or of the rows in some of a target's.
 *
 * @param firstFile the index of the first of those files, among all that are searched
 * @param deletes all deletes, if they fit in memory. Rows that none of them can take are left out.
 */
record ScanRows(
    TableForm form,
    Changes.@Nullable Ref changes,
    List<TargetFile.Ref> target,
    int firstFile,
    @Nullable List<KeyFile> deletes,
    int buckets,
    Scratch scratch,
    long bufferBytes)
    implements Part<KeyFile> {

  @Override
  public KeyFile run(Stores stores) {
    long held = deletes == null ? 0 : deletes.stream().mapToLong(KeyFile::count).sum();
    return KeyFile.write(
        stores.target(),
        scratch,
        buckets,
        bufferBytes,
        out -> MemoryBudget.PROCESS.reserve(held * Limits.BYTES_PER_KEY, () -> scan(stores, out)));
  }

  @Override
  public Class<KeyFile> resultType() {
    return KeyFile.class;
  }

  private void scan(Stores stores, KeyVisitor out) {
    FileIO io = stores.target();
    Matches wanted = new Matches(form.isKeyed());
    if (deletes != null) {
      deletes.forEach(keys -> wanted.addDeletes(io, keys));
    }
    if (changes != null) {
      changes
          .open(stores.changelog())
          .readInsertKeys(
              form,
              file -> true,
              (key, sequence, file, position) -> {
                if (deletes == null || wanted.takesInsert(key, sequence)) {
                  out.visit(key, sequence, firstFile + file, position);
                }
              });
    }
    RowKey key = form.newKey();
    TargetCursor cursor = form.newCursor(form.identity());
    for (int i = 0; i < target.size(); i++) {
      int file = firstFile + i;
      target
          .get(i)
          .read(
              io,
              cursor,
              row -> {
                key.of(row);
                if (deletes == null || wanted.takesTargetRow(key)) {
                  out.visit(key, 0, file, row.position());
                }
              });
    }
  }
}
