package dev.lockstep.branch;

import static dev.lockstep.testkit.ReleasedSamples.fields;
import static dev.lockstep.testkit.ReleasedSamples.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.branch.change.Relation;
import dev.lockstep.branch.report.Conflict;
import dev.lockstep.branch.report.Kind;
import dev.lockstep.branch.report.Merge;
import dev.lockstep.branch.report.Resolution;
import dev.lockstep.branch.report.Status;
import dev.lockstep.branch.report.Strategy;
import dev.lockstep.core.json.Json;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import dev.lockstep.sink.lake.LakeSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Branches and merges of layout 1 keep every field and its meaning. They may gain optional ones.
 */
class ReleasedBranchesTest {
  /** Every constant that a document can hold. */
  record Enums(
      List<Conflict.Type> conflictTypes,
      List<Kind> kinds,
      List<Resolution> resolutions,
      List<Status> statuses,
      List<Strategy> strategies) {}

  @TempDir Path folder;

  @Test
  void aBlockedMergeKeepsItsPlanAndItsResolutions() throws IOException {
    Branch branch = open("branch-blocked", "branches", Branch.class);

    assertThat(branch.link().pairing().table(16387)).isEqualTo(16515);
    assertThat(branch.merging().plan().pairing().table(16515)).isEqualTo(16387);
    assertThat(branch.merging().barrier()).isTrue();
    assertThat(branch.merging().merge().unresolved())
        .extracting(Conflict::conflictId)
        .containsExactly(3, 5);
  }

  @Test
  void aMergeThatMayHaveCommittedKeepsItsNextLink() throws IOException {
    Branch branch = open("branch-committing", "branches", Branch.class);

    assertThat(branch.link().parent().merge()).isZero();
    assertThat(branch.merging().next().parent().merge()).isEqualTo(854);
  }

  @Test
  void aPastMergeKeepsItsConflicts() throws IOException {
    Merge merge = open("merge-aborted", "merges", Merge.class);

    assertThat(merge.status()).isEqualTo(Status.ABORTED);
    assertThat(merge.conflicts().get(1).row().theirs()).containsEntry("price", "11");
  }

  @Test
  void defaultsAndConstantsKeepTheirNames() {
    assertKeepsFields(
        "column-with-a-default", Json.read(json("column-with-a-default"), Relation.Field.class));
    assertKeepsFields("enums", Json.read(json("enums"), Enums.class));
  }

  private <T> T open(String sample, String kind, Class<T> type) throws IOException {
    Path stored = Files.createDirectories(folder.resolve("lockstep_shop").resolve(kind));
    Files.writeString(stored.resolve("first.000000000007.json"), json(sample));
    try (Lake lake = Lake.open(new LakeSettings("shop", "", folder, Map.of(), "lockstep"))) {
      lake.ensureNamespace(lake.namespace());
      lake.catalog()
          .buildTable(lake.batches().id(), new Schema())
          .withProperties(Map.of("lockstep.mirror", "shop", "lockstep.layout", "1"))
          .create();
      T document = new Documents<>(lake, kind, type).get("first").orElseThrow();
      assertKeepsFields(sample, Map.of("version", 1, "content", document));
      return document;
    }
  }

  private static void assertKeepsFields(String sample, Object document) {
    assertThat(fields(Json.read(Json.write(document), Object.class)))
        .containsAll(fields(Json.read(json(sample), Object.class)));
  }
}
