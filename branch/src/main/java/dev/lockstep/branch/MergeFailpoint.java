package dev.lockstep.branch;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The hand-overs of a merge, at which a test can interfere or let the process die. */
enum MergeFailpoint {
  PLANNED,
  PREPARED,
  COMMITTED;

  private static final Map<MergeFailpoint, Runnable> ARMED = new ConcurrentHashMap<>();

  /** Runs the action that is armed here, if any, and disarms it. */
  void reach() {
    Runnable action = ARMED.remove(this);
    if (action != null) {
      action.run();
    }
  }

  void arm(Runnable action) {
    ARMED.put(this, action);
  }
}
