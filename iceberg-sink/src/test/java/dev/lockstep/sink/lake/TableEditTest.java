package dev.lockstep.sink.lake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.io.FileInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TableEditTest {
  @TempDir Path folder;

  @Test
  void leavesNoFileBehindWhenAnotherCommitWins() {
    try (Lake lake = Lake.open(new LakeSettings("m", "", folder, Map.of(), "lockstep"))) {
      Table table =
          lake.findOrCreate(
              lake.changelogId(1), new Schema(ChangelogSchema.BATCH), lake.ownership(1));
      TableEdit edit = new TableEdit(table);
      edit.table()
          .newAppend()
          .appendFile(edit.own(ParquetFiles.write(table, List.of(Row.of(1L)))))
          .commit();
      table.updateProperties().set("winner", "other").commit();

      assertThatThrownBy(edit::commit).isInstanceOf(CommitFailedException.class);
      assertThat(new LocalFileIO().listPrefix(table.location()))
          .extracting(FileInfo::location)
          .isNotEmpty()
          .allMatch(name -> name.endsWith(".metadata.json"));
    }
  }
}
