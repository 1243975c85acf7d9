package dev.lockstep.core.state;

import java.util.HashMap;
import java.util.Map;

/** What a live view says in place of an answer. It asks for a retry only if one can help. */
public final class Refusal {
  private static final String RETRY = "; retry the query";

  /** For a view that was loaded between two of the mirror's commits. */
  public static final String OUT_OF_STEP = passing("the mirror is updating it");

  private Refusal() {}

  /** For a reason that ends by itself. */
  public static String passing(String reason) {
    return " cannot answer now: " + reason + RETRY;
  }

  public static boolean isPassing(String refusal) {
    return refusal.endsWith(RETRY);
  }

  /** For a reason that only a person can end. */
  public static String lasting(String reason) {
    return " cannot answer: " + reason;
  }

  /** Those of the tables that are not live, by id. Each follows its view's name. */
  public static Map<Integer, String> byTable(Batch batch, Round round) {
    Map<Integer, String> refusals = new HashMap<>();
    for (TableStatus status : TableStatus.of(batch, round)) {
      String reason = status.reason();
      if (reason != null) {
        refusals.put(
            status.table().id(),
            status.state() == TableStatus.State.COPYING
                ? passing("it awaits a copy (" + reason + ")")
                : lasting(reason));
      }
    }
    return refusals;
  }
}
