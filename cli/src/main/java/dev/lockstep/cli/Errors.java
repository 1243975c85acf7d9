package dev.lockstep.cli;

import dev.lockstep.error.LockstepException;
import java.io.IOException;
import java.io.PrintWriter;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** How a failure reaches the user: the cause, the cure, and an exit code. */
final class Errors {
  static final int FAILED = 1;
  static final int WRONG_USAGE = 2;

  private static final Pattern USER_INFO = Pattern.compile("(?s)(?<=://).*@|(?<=password=)[^&']*");

  private static final Pattern LAKE_LIBRARY =
      Pattern.compile("org\\.apache\\.iceberg\\.|software\\.amazon\\.");

  private Errors() {}

  static int report(Throwable failure, PrintWriter err) {
    LockstepException known = LockstepException.in(failure).orElse(null);
    if (known != null) {
      print(err, "error", String.valueOf(known.getMessage()), known.hint());
      return known.kind() == LockstepException.Kind.USAGE ? WRONG_USAGE : FAILED;
    }
    if (failure instanceof SQLException) {
      print(err, "error", "the source failed: " + failure.getMessage(), "run `lockstep check`");
    } else {
      failure.printStackTrace(err);
      print(
          err, "error", failure.toString(), "this is a bug: please report it with the trace above");
    }
    return FAILED;
  }

  /** Whether a catalog or a store failed and no code has yet said so, as opposed to a bug. */
  static boolean isOutage(RuntimeException failure) {
    return LockstepException.in(failure).isEmpty()
        && Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
            .anyMatch(
                cause ->
                    cause instanceof IOException
                        || LAKE_LIBRARY.matcher(cause.getClass().getName()).lookingAt());
  }

  static int report(ParameterException wrong, PrintWriter err) {
    String command = wrong.getCommandLine().getCommandSpec().qualifiedName();
    List<String> guesses =
        wrong instanceof UnmatchedArgumentException unmatched
            ? unmatched.getSuggestions()
            : List.of();
    print(
        err,
        "error",
        USER_INFO.matcher(String.valueOf(wrong.getMessage())).replaceAll("***"),
        (guesses.isEmpty() ? "see" : "did you mean " + guesses.get(0) + "? See")
            + " `"
            + command
            + " --help`");
    return WRONG_USAGE;
  }

  /** Prints a cause and its cure, with both texts starting in one column. */
  static void print(PrintWriter to, String label, String cause, String cure) {
    String indent = " ".repeat(label.length() + 2);
    to.println(label + ": " + cause.replace("\n", "\n" + indent));
    if (!cure.isEmpty()) {
      to.println("hint:" + indent.substring("hint:".length()) + cure.replace("\n", "\n" + indent));
    }
  }
}
