package dev.lockstep.sink.lake;

import java.util.regex.Pattern;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.RESTException;

/** Tells what a catalog will never do from what it has failed to do this time. */
public final class Refusals {
  /** The client has no exception of its own for these answers. */
  private static final Pattern NOT_OFFERED = Pattern.compile("\\(code: (405|406|422),");

  private Refusals() {}

  public static boolean is(RuntimeException failure) {
    return failure instanceof ForbiddenException
        || failure instanceof BadRequestException
        || failure instanceof UnsupportedOperationException
        || (failure instanceof RESTException
            && NOT_OFFERED.matcher(String.valueOf(failure.getMessage())).find());
  }
}
