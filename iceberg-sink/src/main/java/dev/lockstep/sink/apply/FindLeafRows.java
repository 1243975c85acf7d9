package dev.lockstep.sink.apply;

import dev.lockstep.core.state.Reset;
import dev.lockstep.sink.part.Cost;
import dev.lockstep.sink.part.Part;
import dev.lockstep.sink.part.Parts;
import dev.lockstep.sink.part.Positions;
import dev.lockstep.sink.part.Stores;
import dev.lockstep.sink.row.TargetCursor;
import dev.lockstep.sink.targets.TargetFile;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/** Finds the rows of some partitions in files that also hold others. */
record FindLeafRows(TableForm form, List<TargetFile.Ref> files, List<Reset> resets)
    implements Part<Positions> {

  static void delete(TableForm form, List<TargetFile> files, List<Reset> resets, Parts parts) {
    parts.run(
        files,
        file -> Cost.ofKeys(file.data()),
        some ->
            new FindLeafRows(form, some.stream().map(file -> file.ref(List.of())).toList(), resets),
        (some, found) -> found.forEach((file, positions) -> some.get(file).delete(positions)));
  }

  @Override
  public Positions run(Stores stores) {
    Positions found = new Positions();
    Resets discarded = new Resets(resets);
    TargetCursor cursor = form.newCursor(List.of());
    for (int i = 0; i < files.size(); i++) {
      RoaringBitmap positions = found.in(i);
      files
          .get(i)
          .read(
              stores.target(),
              cursor,
              row -> {
                if (discarded.covers(row.leaf())) {
                  positions.add(row.position());
                }
              });
    }
    return found;
  }

  @Override
  public Class<Positions> resultType() {
    return Positions.class;
  }
}
