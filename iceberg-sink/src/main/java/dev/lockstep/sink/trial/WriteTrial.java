package dev.lockstep.sink.trial;

import static java.util.Objects.requireNonNull;

import dev.lockstep.core.error.LockstepException;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.Purge;
import dev.lockstep.sink.lake.Refusals;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.lake.TableFolder;
import dev.lockstep.sink.parquet.FileSettings;
import dev.lockstep.sink.parquet.Row;
import dev.lockstep.sink.upkeep.Erasure;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.catalog.ViewCatalog;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.view.ViewBuilder;

/**
 * Asks of a catalog and its store, on a scratch table, each kind of thing that the job will. Some
 * ignore what they cannot do, so a step also looks at its result. It touches nothing of a mirror's.
 */
public final class WriteTrial {
  private static final Schema SCHEMA =
      new Schema(Types.NestedField.optional(700, "n", Types.LongType.get()));
  private static final String TAG = "lockstep_check";
  private static final String ANOTHER_CATALOG = "use a catalog that allows it";
  private static final String OR_BY_CATALOG =
      ", or set lake.upkeep to catalog if the catalog cleans its tables up";

  /** The first thing that could not be done, and that a mirror needs. */
  public record Refusal(String message, String cure) {}

  /**
   * @param lacks those that were found up to the refusal
   */
  public record Result(Optional<Refusal> refusal, Set<Lack> lacks) {}

  private final Lake lake;
  private final ScratchTables scratch;
  private final TableIdentifier id;
  private final Set<Lack> lacks = EnumSet.noneOf(Lack.class);
  private String step = "";
  private String cure = "";

  private WriteTrial(Lake lake, ScratchTables scratch) {
    this.lake = lake;
    this.scratch = scratch;
    this.id = scratch.id("");
  }

  /**
   * @param format the highest of Iceberg's format versions that a target will need
   * @param erases whether {@code erase-within} is set
   */
  public static Result run(Lake lake, int format, boolean erases) {
    try (ScratchTables scratch = new ScratchTables(lake)) {
      WriteTrial trial = new WriteTrial(lake, scratch);
      try {
        trial.tryAll(format, erases);
        return new Result(Optional.empty(), trial.lacks);
      } catch (RuntimeException e) {
        return new Result(Optional.of(trial.refusal(e)), trial.lacks);
      }
    }
  }

  private void tryAll(int format, boolean erases) {
    begin(
        "create a table in the namespace " + lake.namespace(),
        "let these credentials create namespaces and tables, in a catalog that chooses their locations");
    Table table = scratch.create(id);
    if (erases) {
      Erasure.requireDeletes(table);
    }
    lacks.addAll(Lack.of(lake, table));
    tryFiles(table);
    tryCommits(format);
    begin("rename a table", "let these credentials rename tables");
    lacks.addAll(Lack.of(NameTrial.run(lake, scratch, id)));
    lake.views().ifPresentOrElse(this::tryView, () -> lacks.add(Lack.VIEWS));
    begin("drop a table", "let these credentials drop tables");
    Purge.run(lake, id, lake.load(id));
  }

  private void tryFiles(Table table) {
    begin(
        "write and read a file in " + table.location(),
        "give the job credentials for the store, or ask the catalog for them with header.X-Iceberg-Access-Delegation: vended-credentials");
    DataFile file =
        ParquetFiles.write(
            new FileSettings(ParquetFiles.newFile(table, ""), SCHEMA), List.of(Row.of(1L)));
    ParquetFiles.read(table.io(), file, SCHEMA, row -> {});
    if (!lake.housekeeping().cleans(table)) {
      return;
    }
    if (table.io() instanceof SupportsPrefixOperations) {
      begin(
          "list the files in " + table.location(),
          "allow listing, which on S3 is s3:ListBucket" + OR_BY_CATALOG);
      expect(
          TableFolder.of(table).list(table.io()).stream()
              .anyMatch(found -> TableFolder.isLockstepData(found.location())),
          "the list lacks a file that is there");
    }
    if (!lacks.contains(Lack.DELETES)) {
      begin(
          "delete a file in " + table.location(),
          "allow deleting, which on S3 is s3:DeleteObject" + OR_BY_CATALOG);
      table.io().deleteFile(file.location());
      expect(!table.io().newInputFile(file.location()).exists(), "the file is still there");
    }
  }

  private void tryCommits(int format) {
    begin("commit a schema and rows together", ANOTHER_CATALOG);
    long earlier = append(new TableEdit(lake.load(id)));
    Table table = lake.load(id);
    expect(table.schema().sameSchema(SCHEMA), "the catalog changed the field ids");
    if (format > TableUtil.formatVersion(table)) {
      begin("upgrade a table to format " + format, "set deletes to position or rewrite");
      TableEdit upgrade = new TableEdit(table);
      upgrade.change(builder -> builder.upgradeFormatVersion(format));
      append(upgrade);
    }
    begin(
        "replace a column by one of another type",
        "on a Hive Metastore, set hive.metastore.disallow.incompatible.col.type.changes to false");
    TableEdit migration = new TableEdit(table);
    migration.setSchema(
        new Schema(Types.NestedField.optional(710, "flag", Types.BooleanType.get())));
    migration.table().newAppend().commit();
    migration.commit();
    long later = migration.metadata().currentSnapshot().snapshotId();
    table.refresh();
    if (table.snapshot(earlier) == null) {
      lacks.add(Lack.HISTORY);
      return;
    }
    if (lake.housekeeping().cleans(table)) {
      begin("tag a snapshot", "allow tags" + OR_BY_CATALOG);
      table.manageSnapshots().createTag(TAG, later).commit();
      expect(lake.load(id).refs().containsKey(TAG), "the catalog ignores tags");
      table.manageSnapshots().removeTag(TAG).commit();
    }
    begin("remove a snapshot", "let these credentials remove snapshots");
    TableEdit removal = new TableEdit(table);
    removal.change(builder -> builder.removeSnapshots(List.of(earlier)));
    removal.commit();
  }

  private static long append(TableEdit edit) {
    edit.setSchema(SCHEMA);
    edit.table().newAppend().appendFile(edit.write(List.of(Row.of(1L)))).commit();
    edit.commit();
    return requireNonNull(edit.table().currentSnapshot()).snapshotId();
  }

  private void tryView(ViewCatalog views) {
    begin("create, replace and drop a view", "let these credentials manage views");
    // Where no view can be dropped, all trials share this one.
    TableIdentifier view = TableIdentifier.of(lake.namespace(), "check_view");
    ViewBuilder first = view(views, view, "SELECT 1 AS n");
    if (!(views instanceof RESTCatalog)) {
      first.withLocation(lake.load(id).location() + "/view");
    }
    if (!isAllowed(first::createOrReplace, Lack.VIEWS)) {
      return;
    }
    try {
      view(views, view, "SELECT 2 AS n").replace();
    } finally {
      isAllowed(() -> views.dropView(view), Lack.DROPPING_VIEWS);
    }
  }

  private ViewBuilder view(ViewCatalog views, TableIdentifier view, String sql) {
    return views
        .buildView(view)
        .withSchema(SCHEMA)
        .withDefaultNamespace(view.namespace())
        .withProperties(lake.ownership())
        .withQuery("spark", sql)
        .withQuery("trino", sql);
  }

  private boolean isAllowed(Runnable request, Lack otherwise) {
    try {
      request.run();
      return true;
    } catch (RuntimeException e) {
      if (!Refusals.is(e)) {
        throw e;
      }
      lacks.add(otherwise);
      return false;
    }
  }

  private void begin(String nextStep, String nextCure) {
    step = nextStep;
    cure = nextCure;
  }

  private static void expect(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalStateException(otherwise);
    }
  }

  private Refusal refusal(RuntimeException failure) {
    return LockstepException.in(failure)
        .map(known -> new Refusal(String.valueOf(known.getMessage()), known.hint()))
        .orElseGet(
            () -> new Refusal("cannot " + step + ": " + lake.settings().reasons(failure), cure));
  }
}
