package dev.lockstep.sink.lake;

import dev.lockstep.core.error.LockstepException;
import java.io.IOException;
import java.util.regex.Pattern;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.exceptions.ServiceUnavailableException;

/** Tells what a catalog will never do from what it has failed to do this time. */
public final class Refusals {
  /** The client has no exception of its own for these answers. */
  private static final Pattern NOT_OFFERED = Pattern.compile("\\(code: (405|406|422),");

  private static final Pattern OVERLOADED = Pattern.compile("(?i)\\bcode: (429|502|503|504)\\b");

  private Refusals() {}

  /** Whether the catalog could not be reached, or has asked for time. */
  public static boolean isOutage(RuntimeException failure) {
    return failure instanceof ServiceUnavailableException
        || OVERLOADED.matcher(String.valueOf(failure.getMessage())).find()
        || LockstepException.causes(failure).stream().anyMatch(IOException.class::isInstance);
  }

  public static boolean is(RuntimeException failure) {
    return failure instanceof ForbiddenException
        || failure instanceof BadRequestException
        || failure instanceof UnsupportedOperationException
        || (failure instanceof RESTException
            && NOT_OFFERED.matcher(String.valueOf(failure.getMessage())).find());
  }
}
