package dev.lockstep.bench;

import java.util.regex.Pattern;

/** What the benchmark reads from the log of a Lockstep job. */
final class LockstepLog {
  static final String BATCH_LINE = "committed in";
  static final String ROUND_LINE = "tables up to batch";

  private static final Pattern COMMITTED = Pattern.compile(BATCH_LINE + " (\\d+) ms");

  private LockstepLog() {}

  /** Zero if the log tells of no batch. */
  static double longestCommitSeconds(String log) {
    return COMMITTED
        .matcher(log)
        .results()
        .mapToDouble(found -> Long.parseLong(found.group(1)) / 1e3)
        .max()
        .orElse(0);
  }

  static long applies(String log) {
    return log.lines().filter(line -> line.contains(ROUND_LINE)).count();
  }
}
