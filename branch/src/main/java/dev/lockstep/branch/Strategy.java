package dev.lockstep.branch;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** What a merge does about conflicts. */
public enum Strategy {
  /** Changes nothing. */
  FAIL,
  /** Skips the conflicting changes. */
  OURS,
  /** Takes the source's rows, and blocks on any other conflict. */
  THEIRS,
  /** Blocks. */
  MANUAL;

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
