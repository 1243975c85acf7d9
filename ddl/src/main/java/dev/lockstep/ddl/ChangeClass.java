package dev.lockstep.ddl;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** How much a schema change can disturb, from least to most. */
public enum ChangeClass {
  /** Whatever worked before still does. */
  SAFE_ADDITIVE,
  /** Rows that are already there may fail it. */
  REQUIRES_VALIDATION,
  /** It changes what a name or a value means. */
  SEMANTIC,
  /** It removes data or an object. */
  DESTRUCTIVE,
  /** The record does not say enough to repeat it. */
  UNSUPPORTED;

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
