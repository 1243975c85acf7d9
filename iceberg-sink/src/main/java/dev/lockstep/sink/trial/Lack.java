package dev.lockstep.sink.trial;

import dev.lockstep.core.state.NameLimits;
import dev.lockstep.sink.lake.Housekeeping;
import dev.lockstep.sink.lake.Lake;
import java.util.EnumSet;
import java.util.Set;
import org.apache.iceberg.Table;

/** Something that a catalog does not offer, and that a mirror does without. */
public enum Lack {
  VIEWS(
      "the catalog takes no views, so other engines will see targets, but no live views or change feeds",
      "read those with `lockstep query`"),
  DROPPING_VIEWS(
      "the catalog drops no view, so those of a dropped or renamed table stay, and fail when they are read",
      "on Polaris, set polaris.config.drop-with-purge.enabled for the catalog"),
  HISTORY(
      "the catalog shows only a table's latest snapshot, so in other engines a live view fails for some seconds at each apply, and the snapshot_id of status lasts until the next",
      "retry such a query, or use `lockstep query`"),
  CLEANING(
      "the catalog expires snapshots and deletes files, so no tag keeps the snapshots that live views and status name, and retention does not say when files go",
      "have the catalog keep snapshots for longer than query-age and an hour, and remove unreferenced files only when they are older than your longest copy"),
  DELETES(
      "the catalog sets s3.delete-enabled to false, so the files that upkeep deletes stay in the store",
      "turn that off: in Lakekeeper it is push-s3-delete-disabled"),
  MOVES(
      "the catalog moves no table between namespaces, so a table whose schema changes or is renamed is copied again, and its feed starts anew",
      ""),
  UNICODE(
      "the catalog takes only ASCII in names, so other letters lose their accents or are spelt as numbers",
      "choose other names with lake-name");

  private final String loss;
  private final String advice;

  Lack(String loss, String advice) {
    this.loss = loss;
    this.advice = advice;
  }

  public String loss() {
    return loss;
  }

  public String advice() {
    return advice;
  }

  /** Those that can be told without writing. */
  public static Set<Lack> knownOf(Lake lake) {
    Set<Lack> lacks = EnumSet.noneOf(Lack.class);
    if (lake.views().isEmpty()) {
      lacks.add(VIEWS);
    }
    if (lake.housekeeping().byCatalog()) {
      lacks.add(CLEANING);
    }
    lake.batches()
        .latest()
        .ifPresent(
            batch -> {
              lacks.addAll(of(batch.end().limits()));
              lacks.addAll(of(lake, lake.batches().table()));
            });
    return lacks;
  }

  static Set<Lack> of(NameLimits limits) {
    Set<Lack> lacks = EnumSet.noneOf(Lack.class);
    if (limits.asciiOnly()) {
      lacks.add(UNICODE);
    }
    if (limits.fixedNamespaces()) {
      lacks.add(MOVES);
    }
    return lacks;
  }

  static Set<Lack> of(Lake lake, Table table) {
    if (!lake.housekeeping().cleans(table)) {
      return Set.of(CLEANING);
    }
    return Housekeeping.skipsDeletes(table) ? Set.of(DELETES) : Set.of();
  }
}
