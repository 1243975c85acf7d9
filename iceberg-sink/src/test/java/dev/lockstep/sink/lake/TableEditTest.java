package dev.lockstep.sink.lake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.sink.parquet.Row;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.LocationProvider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TableEditTest {
  private Lake lake;
  private Table table;
  private boolean readsFail;

  @BeforeEach
  void createTable(@TempDir Path folder) {
    lake = Lake.open(new LakeSettings("m", "", folder, Map.of(), "lockstep"));
    table =
        lake.findOrCreate(
            lake.changelogId(1), new Schema(ChangelogSchema.BATCH), lake.ownership(1));
  }

  @AfterEach
  void close() {
    lake.close();
  }

  @Test
  void leavesNoFileBehindWhenAnotherCommitWins() {
    TableEdit edit = appending(table, 1);
    table.updateProperties().set("winner", "other").commit();

    assertThatThrownBy(edit::commit).isInstanceOf(CommitFailedException.class);
    assertThat(new LocalFileIO().listPrefix(table.location()))
        .extracting(FileInfo::location)
        .isNotEmpty()
        .allMatch(name -> name.endsWith(".metadata.json"));
  }

  @Test
  void aCommitThatLandedIsDoneWhateverTheCatalogSays() {
    appending(landing(() -> {}, new CommitFailedException("it has changed")), 1).commit();
    appending(landing(() -> {}, new CommitStateUnknownException(new Exception())), 2).commit();
    appending(landing(() -> appending(table, 4).commit(), new CommitFailedException("again")), 3)
        .commit();

    assertThat(rows()).containsExactlyInAnyOrder(1L, 2L, 3L, 4L);
  }

  @Test
  void deletesNothingWhileTheTableCannotBeRead() {
    TableEdit edit =
        appending(landing(() -> readsFail = true, new CommitFailedException("it has changed")), 1);

    assertThatThrownBy(edit::commit).isInstanceOf(CommitStateUnknownException.class);
    assertThat(rows()).containsExactly(1L);
  }

  @Test
  void deletesNothingOfACommitWhoseSnapshotHasExpiredSince() {
    Runnable supersede =
        () -> {
          appending(table, 2).commit();
          table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
        };
    TableEdit edit = appending(landing(supersede, new CommitFailedException("it has changed")), 1);

    assertThatThrownBy(edit::commit).isInstanceOf(CommitFailedException.class);
    assertThat(rows()).containsExactlyInAnyOrder(1L, 2L);
  }

  @Test
  void sendsAThrottledCommitAgain() {
    AtomicInteger attempts = new AtomicInteger();
    Table throttled =
        committingBy(
            commit -> {
              if (attempts.incrementAndGet() < 3) {
                throw new ServiceUnavailableException("slow down");
              }
              commit.run();
            });

    appending(throttled, 1).commit();

    assertThat(rows()).containsExactly(1L);
  }

  private static TableEdit appending(Table table, long value) {
    TableEdit edit = new TableEdit(table);
    edit.table().newAppend().appendFile(edit.write(List.of(Row.of(value)))).commit();
    return edit;
  }

  private List<Long> rows() {
    table.refresh();
    List<Long> rows = new ArrayList<>();
    for (FileScanTask task : ParquetFiles.plan(table, Expressions.alwaysTrue())) {
      ParquetFiles.read(
          table.io(), task.file(), table.schema(), row -> rows.add(row.get(0, Long.class)));
    }
    return rows;
  }

  /** The table behind a catalog that takes a commit, and answers later with an error. */
  private Table landing(Runnable meanwhile, RuntimeException answer) {
    return committingBy(
        commit -> {
          commit.run();
          meanwhile.run();
          throw answer;
        });
  }

  private Table committingBy(Consumer<Runnable> catalog) {
    TableOperations real = ((HasTableOperations) table).operations();
    TableOperations faulty =
        new TableOperations() {
          @Override
          public void commit(TableMetadata base, TableMetadata next) {
            catalog.accept(() -> real.commit(base, next));
          }

          @Override
          public TableMetadata current() {
            return real.current();
          }

          @Override
          public TableMetadata refresh() {
            if (readsFail) {
              throw new ServiceUnavailableException("the catalog is down");
            }
            return real.refresh();
          }

          @Override
          public FileIO io() {
            return real.io();
          }

          @Override
          public String metadataFileLocation(String name) {
            return real.metadataFileLocation(name);
          }

          @Override
          public LocationProvider locationProvider() {
            return real.locationProvider();
          }
        };
    return new BaseTable(faulty, table.name());
  }
}
