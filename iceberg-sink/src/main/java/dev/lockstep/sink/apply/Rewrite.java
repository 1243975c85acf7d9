package dev.lockstep.sink.apply;

import dev.lockstep.core.value.Values;
import dev.lockstep.sink.part.Cost;
import dev.lockstep.sink.part.Part;
import dev.lockstep.sink.part.Parts;
import dev.lockstep.sink.part.Stores;
import dev.lockstep.sink.row.TargetCursor;
import dev.lockstep.sink.targets.TargetFile;
import dev.lockstep.sink.targets.TargetFiles;
import dev.lockstep.sink.targets.TargetOutput;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Writes the live rows of some of a target's files anew, as rows of the same or the next version.
 */
public record Rewrite(
    TableForm from, int toVersion, List<TargetFile.Ref> files, TargetOutput output)
    implements Part<TargetOutput.Written> {

  /**
   * Replaces files of a target by what the workers make of them.
   *
   * @param groups no group is split between parts
   */
  public static void replace(
      List<List<TargetFile>> groups,
      TargetFiles target,
      TableForm from,
      TableForm to,
      TargetOutput output,
      Parts parts) {
    parts.run(
        groups,
        group -> group.stream().map(TargetFile::data).mapToLong(Cost::ofRows).sum(),
        some -> new Rewrite(from, to.version(), oldestFirst(some), output),
        (some, written) -> {
          some.forEach(target::remove);
          target.add(output.files(written));
        });
  }

  /** This keeps rising keys in order, by which apply and engines skip files. */
  private static List<TargetFile.Ref> oldestFirst(List<List<TargetFile>> groups) {
    return groups.stream()
        .flatMap(List::stream)
        .sorted(TargetFile.OLDEST_FIRST)
        .map(file -> file.ref(List.of()))
        .toList();
  }

  @Override
  public TargetOutput.Written run(Stores stores) {
    TableForm to = new TableForm(from.shape(), toVersion, from.partitioned());
    UnaryOperator<Values> convert =
        toVersion == from.version() ? UnaryOperator.identity() : new Upgrade(from, to).converter();
    TargetCursor cursor = from.newCursor(from.columns());
    return output.write(
        stores.target(),
        to.newRows(),
        writer -> {
          for (TargetFile.Ref file : files) {
            file.read(stores.target(), cursor, row -> writer.write(convert.apply(row)));
          }
        });
  }

  @Override
  public Class<TargetOutput.Written> resultType() {
    return TargetOutput.Written.class;
  }
}
