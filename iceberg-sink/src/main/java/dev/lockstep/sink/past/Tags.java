package dev.lockstep.sink.past;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.core.error.Spelling;
import dev.lockstep.core.json.StoredDocument;
import dev.lockstep.core.name.LakeName;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.MirroredTable;
import dev.lockstep.core.state.Shape;
import dev.lockstep.sink.apply.Rewind;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.targets.Targets;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;

/** Fixes moments as Iceberg tags, each on every target and at one source commit. */
public final class Tags {
  private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{N}_.-]{0,99}");

  /**
   * @param tables the names that they had at that time, by id
   * @param complete false until every target has the tag
   */
  @StoredDocument(name = "tag")
  public record Tag(Instant time, Map<Integer, LakeName> tables, boolean complete) {}

  private final Lake lake;
  private final Documents<Tag> documents;

  public Tags(Lake lake) {
    this.lake = lake;
    this.documents = new Documents<>(lake, "tags", Tag.class);
  }

  public Map<String, Tag> all() {
    return documents.byKey();
  }

  public Optional<Tag> find(String name) {
    return documents.get(name).filter(Tag::complete);
  }

  /** Refuses a name that no new tag can have. */
  public void requireFree(String name) {
    if (!NAME.matcher(name).matches()
        || name.equals(SnapshotRef.MAIN_BRANCH)
        || name.startsWith(Targets.PIN_PREFIX)) {
      throw LockstepException.usage(
          Spelling.quote(name) + " cannot be a tag's name",
          "use up to 100 letters, digits, _, . and -, and not main");
    } else if (lake.housekeeping().byCatalog()) {
      throw LockstepException.refused(
          "a tag can stop a catalog's own upkeep", "tags need lake.upkeep: lockstep");
    } else if (find(name).isPresent()) {
      throw LockstepException.refused(
          "the tag " + name + " exists",
          "choose another name, or remove it with `lockstep tag --drop`");
    }
  }

  /**
   * Nothing is written unless the lake has every table at that time. A second attempt begins anew.
   */
  public Tag create(String name, Batch batch, Instant time) {
    requireFree(name);
    Map<LakeName, MirroredTable> tables = Moment.tablesAt(batch, time);

    Moment moment = new Moment(lake, batch, time, tables.values());
    // A table begins by awaiting its copy, so any other first era has lost those before it.
    batch.end().tables().stream()
        .filter(table -> table.past().eraAt(time).isEmpty())
        .filter(table -> tables.isEmpty() || table.past().eras().get(0).wholeAfter() != null)
        .forEach(moment::source);
    if (tables.isEmpty()) {
      throw LockstepException.refused("the mirror has no table to tag", "see `lockstep status`");
    }
    List<Moment.Source> sources = tables.values().stream().map(moment::source).toList();
    if (documents.get(name).isPresent()) {
      drop(name);
    }
    for (Moment.Source source : sources) {
      Shape then = source.shape();
      if (!then.columnsAt(then.current()).stream().allMatch(source.table().choice()::allows)) {
        throw LockstepException.refused(
            "a tag would keep values of " + source.table().name() + " that a rule now keeps out",
            "choose a time after the rule");
      }
      source.target().refresh();
      if (source.target().refs().containsKey(name)) {
        throw LockstepException.refused(
            source.table().name() + " has a tag or a branch named " + name, "choose another name");
      }
    }
    Map<Integer, LakeName> names = new TreeMap<>();
    tables.forEach((then, table) -> names.put(table.id(), then));
    documents.put(name, new Tag(time, names, false));
    sources.forEach(source -> put(name, moment, source));
    Tag tag = new Tag(time, names, true);
    documents.put(name, tag);
    return tag;
  }

  public void drop(String name) {
    Tag tag =
        documents
            .get(name)
            .orElseThrow(
                () ->
                    LockstepException.usage(
                        "there is no tag " + name, "`lockstep tag --list` names them"));
    documents.put(name, new Tag(tag.time(), tag.tables(), false));
    for (int id : tag.tables().keySet()) {
      new Targets(lake)
          .current(id)
          .filter(target -> target.refs().containsKey(name))
          .ifPresent(target -> target.manageSnapshots().removeTag(name).commit());
    }
    documents.delete(name);
  }

  /** The new snapshot is a child of the kept one, and no part of the target's main branch. */
  private static void put(String name, Moment moment, Moment.Source source) {
    Table target = source.target();
    Rewind rewind = source.isBase() ? null : moment.rewind(source, target);
    TableEdit.retrying(
        () -> {
          target.refresh();
          TableEdit edit = new TableEdit(target);
          Snapshot snapshot = rewind == null ? source.base() : add(edit, rewind.stage().metadata());
          edit.change(
              builder ->
                  builder.setRef(name, SnapshotRef.tagBuilder(snapshot.snapshotId()).build()));
          edit.commit();
          return edit;
        });
    target.refresh();
    if (!target.refs().containsKey(name)) {
      throw LockstepException.refused("the catalog keeps no tags", "use query --as-of with a time");
    }
  }

  private static Snapshot add(TableEdit edit, TableMetadata rewound) {
    edit.change(
        builder -> {
          builder.addSchema(rewound.schema());
          if (!edit.metadata().specsById().containsKey(rewound.defaultSpecId())) {
            builder.addPartitionSpec(rewound.spec());
          }
          builder.addSnapshot(rewound.currentSnapshot());
        });
    return rewound.currentSnapshot();
  }
}
