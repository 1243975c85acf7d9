package dev.lockstep.error;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A failure that a person can act on. Any other exception that reaches a user is a bug. */
public final class LockstepException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Whose move it is, which decides the exit code and whether the job tries again. */
  public enum Kind {
    /** The command line or the config is wrong. */
    USAGE,
    /** The source or the lake is in a state that only a person can mend. */
    REFUSED,
    /** An outside system failed, and may work at the next attempt. */
    EXTERNAL
  }

  private final Kind kind;
  private final String hint;

  public LockstepException(Kind kind, String message, String hint, @Nullable Throwable cause) {
    super(message, cause);
    this.kind = kind;
    this.hint = hint;
  }

  public static LockstepException usage(String message, String hint) {
    return new LockstepException(Kind.USAGE, message, hint, null);
  }

  public static LockstepException refused(String message, String hint) {
    return new LockstepException(Kind.REFUSED, message, hint, null);
  }

  public static LockstepException external(String message, String hint, @Nullable Throwable cause) {
    return new LockstepException(Kind.EXTERNAL, message, hint, cause);
  }

  /** Finds the outermost one in a chain of causes. */
  public static Optional<LockstepException> in(Throwable thrown) {
    for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
      if (cause instanceof LockstepException found) {
        return Optional.of(found);
      }
    }
    return Optional.empty();
  }

  public Kind kind() {
    return kind;
  }

  /** The cause and the cure in one line. */
  public String summary() {
    return getMessage() + "; " + hint;
  }

  public String hint() {
    return hint;
  }
}
