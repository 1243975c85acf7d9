package dev.lockstep.mirror.copy;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.core.evolution.ColumnChoices;
import dev.lockstep.core.evolution.Descriptions;
import dev.lockstep.core.evolution.Unmirrored;
import dev.lockstep.core.source.TableDescription;
import dev.lockstep.core.state.Boundary;
import dev.lockstep.core.state.ColumnChoice;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Note;
import dev.lockstep.ddl.Identity;
import dev.lockstep.ddl.SourceCatalog;
import dev.lockstep.ddl.SourceObjects;
import dev.lockstep.mirror.config.MirrorConfig;
import dev.lockstep.mirror.note.Notes;
import dev.lockstep.postgres.sql.Histories;
import dev.lockstep.sink.lake.Lake;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;

/**
 * Compares the source's catalog with the lake's tables, and reports the difference to capture. This
 * is how existing tables enter a mirror, and how it learns of changes that fire no trigger.
 */
public final class Survey {
  /** Bounds the locks that one note holds. */
  private static final int TABLES_PER_NOTE = 500;

  /** What came of a survey. */
  public enum Result {
    AGREES,
    REPORTED,
    /** A table was busy, and is left for the next survey. */
    INCOMPLETE
  }

  private final MirrorConfig config;
  private final Lake lake;
  private final Notes notes;

  public Survey(MirrorConfig config, Lake lake) {
    this.config = config;
    this.lake = lake;
    this.notes = new Notes(config, lake);
  }

  /** The order of the reads matters: each must be no older than the one that it is judged by. */
  public Result run(Connection source) throws SQLException {
    SourceObjects objects = new SourceObjects(source, config.name());
    Set<Long> published = objects.published();
    Boundary known = lake.batches().latest().orElseThrow().end();
    if (known.position() == 0 || !Histories.includes(known.history(), source)) {
      return Result.INCOMPLETE;
    }
    List<TableDescription> catalog = new SourceCatalog(source).describeAll();
    Map<Long, TableDescription> byOid =
        catalog.stream().collect(toMap(TableDescription::oid, table -> table));
    Result result = compare(source, known, catalog, byOid);
    if (reportComments(source, known, catalog) && result == Result.AGREES) {
      result = Result.REPORTED;
    }

    List<MirroredTable> followed =
        known.tables().stream().filter(MirroredTable::isFollowed).toList();
    Set<Long> wanted = followed.stream().flatMap(table -> table.leaves().stream()).collect(toSet());
    for (long leaf : published) {
      if (byOid.containsKey(leaf) && !wanted.contains(leaf)) {
        objects.unpublish(leaf);
      }
    }
    restoreIdentities(objects, followed);
    return result;
  }

  /** No trigger reports a comment, as it changes no row. Returns whether any had changed. */
  private boolean reportComments(Connection source, Boundary known, List<TableDescription> catalog)
      throws SQLException {
    Map<Long, Map<Integer, String>> changed =
        new SourceCatalog(source).comments(selected(known, catalog));
    if (!changed.isEmpty()) {
      Map<Long, ColumnChoice> choices = ColumnChoices.foreseen(config.selection(), known, catalog);
      changed.forEach(
          (oid, texts) -> texts.keySet().removeIf(requireNonNull(choices.get(oid))::omits));
    }
    for (MirroredTable table : known.tables()) {
      if (table.droppedAt() == null) {
        long oid = table.source().oid();
        Map<Integer, String> wanted =
            table.withComments(changed.getOrDefault(oid, Map.of())).comments();
        changed.compute(oid, (key, all) -> wanted.equals(table.comments()) ? null : wanted);
      }
    }
    if (!changed.isEmpty()) {
      notes.post(source, new Note.Commented(known.history().number(), changed));
    }
    return !changed.isEmpty();
  }

  /** A table may have gained a key while no trigger could give its identity back. */
  private static void restoreIdentities(SourceObjects objects, List<MirroredTable> followed)
      throws SQLException {
    Set<Long> full = objects.inspect().installed() ? objects.givenFullUntilKeyed() : Set.of();
    for (MirroredTable table : followed) {
      if (table.isComplete() && table.shape().isKeyedAt(table.shape().current())) {
        for (long leaf : table.leaves().stream().filter(full::contains).toList()) {
          objects.publish(leaf, false);
        }
      }
    }
  }

  /** The tables that {@code replica-identity: never} leaves out. */
  private Set<Long> withoutIdentity(Connection source, List<List<TableDescription>> families)
      throws SQLException {
    List<List<TableDescription>> keyless =
        families.stream()
            .filter(family -> Descriptions.reliesOnFullIdentity(config.scope(), family.get(0)))
            .toList();
    Map<Long, Identity> identities =
        keyless.isEmpty() ? Map.of() : new SourceCatalog(source).identities();
    return keyless.stream()
        .filter(
            family ->
                Descriptions.leaves(family).stream()
                    .map(identities::get)
                    .anyMatch(identity -> identity == null || identity.setting() != 'f'))
        .map(family -> family.get(0).oid())
        .collect(toSet());
  }

  private Result compare(
      Connection source,
      Boundary known,
      List<TableDescription> catalog,
      Map<Long, TableDescription> byOid)
      throws SQLException {
    Map<Long, List<TableDescription>> families =
        catalog.stream().collect(groupingBy(TableDescription::root));
    Unmirrored unmirrored = new Unmirrored(config.scope(), known.rules());
    Set<Long> suspects = new TreeSet<>(selected(known, catalog));
    List<MirroredTable> present =
        known.tables().stream().filter(table -> table.droppedAt() == null).toList();
    present.forEach(table -> suspects.remove(table.source().oid()));
    suspects.removeAll(withoutIdentity(source, suspects.stream().map(families::get).toList()));
    for (MirroredTable table : present) {
      long oid = table.source().oid();
      if (table.isFollowed() && !Descriptions.agree(table, families.getOrDefault(oid, List.of()))) {
        suspects.add(oid);
        suspects.addAll(table.leaves());
      } else if (!byOid.containsKey(oid)) {
        suspects.add(oid);
      }
    }
    unmirrored.oids().stream().filter(oid -> !byOid.containsKey(oid)).forEach(suspects::add);
    families.forEach(
        (root, family) -> {
          if (unmirrored.follow(family)) {
            suspects.add(root);
          }
        });
    if (suspects.isEmpty()) {
      return Result.AGREES;
    }
    Set<Long> missing = suspects.stream().filter(oid -> !byOid.containsKey(oid)).collect(toSet());
    List<TableDescription> roots =
        suspects.stream()
            .map(byOid::get)
            .filter(Objects::nonNull)
            .map(table -> requireNonNull(byOid.get(table.root())))
            .distinct()
            .toList();
    Observer observer = new Observer(source, notes, config.selection(), known);
    // Ruled tables go first, as others may borrow their rules, and must wait for one that is busy.
    List<TableDescription> ruled = roots.stream().filter(this::isRuled).toList();
    List<TableDescription> others = roots.stream().filter(root -> !isRuled(root)).toList();
    // What is gone must free its name before a ruled table can take it.
    boolean complete =
        ruled.isEmpty()
            ? report(observer, others, missing)
            : report(observer, ruled, missing) && report(observer, others, Set.of());
    return complete ? Result.REPORTED : Result.INCOMPLETE;
  }

  private List<Long> selected(Boundary known, List<TableDescription> catalog) {
    Unmirrored unmirrored = new Unmirrored(config.scope(), known.rules());
    return catalog.stream()
        .filter(
            table ->
                !table.isPartition()
                    && Descriptions.isSelected(config.scope(), table)
                    && !unmirrored.staysExcluded(table))
        .map(TableDescription::oid)
        .toList();
  }

  private boolean isRuled(TableDescription table) {
    return config.selection().columns(table.schema(), table.name()).isPresent();
  }

  private static boolean report(Observer observer, List<TableDescription> roots, Set<Long> missing)
      throws SQLException {
    boolean complete = true;
    for (int from = 0; from == 0 || from < roots.size(); from += TABLES_PER_NOTE) {
      complete &=
          observer.report(
              roots.subList(from, Math.min(roots.size(), from + TABLES_PER_NOTE)),
              from == 0 ? missing : Set.of());
    }
    return complete;
  }
}
