package dev.lockstep.job;

/** When a job is done. */
public enum Goal {
  /** Never. */
  RUN,
  /** When all that was committed before its start is visible in the live views, and applied. */
  SYNC,
  /** When that is visible in the live views. */
  CAPTURE
}
