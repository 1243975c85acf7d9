package dev.lockstep.sink.upkeep;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.lockstep.core.json.Json;
import dev.lockstep.core.retention.EndedDefaults;
import dev.lockstep.core.retention.Lifetimes;
import dev.lockstep.core.state.Batch;
import dev.lockstep.core.state.Round;
import dev.lockstep.sink.commit.DdlHistory;
import dev.lockstep.sink.lake.FileStatistics;
import dev.lockstep.sink.lake.Lake;
import org.apache.iceberg.DataFile;

/** Erases from the mirror's own tables the values that have left its targets. */
record DocumentErasure(Lake lake, Lifetimes lifetimes) {

  /**
   * @param sweep whether to go through all documents, and not only the latest round
   */
  void run(Batch batch, boolean sweep) {
    Round round = lake.latestRound();
    EndedDefaults defaults = new EndedDefaults(batch.end(), round, lifetimes.erasePeriod() != null);
    // Each round copies the one before, so the latest cannot wait for the next sweep.
    if (sweep || defaults.eraseFromRound(Json.mapper().valueToTree(round))) {
      lake.rounds().rewrite(round.number(), defaults::eraseFromRound);
    }
    if (sweep) {
      lake.batches().rewrite(batch.number(), defaults::eraseFromBatch);
      lake.batches().rewrite(batch.number(), DocumentErasure::eraseKeys);
      new DdlHistory(lake).rewrite(new Leases(lake).firstKept(), defaults::eraseFromDdlRecord);
    }
  }

  /** A batch from before {@code erase-within} was set has the bounds of its files' keys. */
  private static boolean eraseKeys(JsonNode batch) {
    boolean changed = false;
    for (JsonNode files : batch.path("files")) {
      for (int i = 0; i < files.size(); i++) {
        DataFile file = FileStatistics.fromJson(files.get(i).asText());
        if (FileStatistics.hasValues(file)) {
          ((ArrayNode) files).set(i, FileStatistics.toJson(FileStatistics.withoutValues(file)));
          changed = true;
        }
      }
    }
    return changed;
  }
}
