package dev.lockstep.mirror.schedule;

import dev.lockstep.core.json.StoredDocument;
import dev.lockstep.sink.document.Documents;
import dev.lockstep.sink.lake.Lake;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The part of a stored branch that whoever watches a mirror needs. The rest can hold any number of
 * rows, and is skipped as it is read. Reading takes no lock and no database.
 *
 * @param url without a password
 */
@StoredDocument(name = "branch", versionKey = "version", contentKey = "content")
public record BranchOutline(String name, String parent, String url, @Nullable Merging merging) {
  /**
   * A merge with the parent that has not ended.
   *
   * @param barrier whether its target refuses writes
   */
  public record Merging(Merge merge, boolean barrier) {}

  /** What names a merge. Unless its status is {@code blocked}, it is running or was cut short. */
  public record Merge(String mergeId, String status, String sourceBranch, String targetBranch) {}

  public static List<BranchOutline> allIn(Lake lake) {
    return documents(lake).all();
  }

  /** A value that differs once a branch has changed. */
  public static Object stampOf(Lake lake) {
    return documents(lake).stamp();
  }

  /** The merge for which this branch or its parent takes no writes. */
  public Optional<Merge> blockingMerge() {
    return Optional.ofNullable(merging).filter(Merging::barrier).map(Merging::merge);
  }

  private static Documents<BranchOutline> documents(Lake lake) {
    return new Documents<>(lake, Documents.BRANCHES, BranchOutline.class);
  }
}
