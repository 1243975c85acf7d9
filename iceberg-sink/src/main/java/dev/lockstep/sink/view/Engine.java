package dev.lockstep.sink.view;

import java.util.List;
import org.apache.iceberg.catalog.TableIdentifier;

/** An engine that keeps views, and reads Iceberg tables itself. */
interface Engine extends Dialect {
  /** Its name for {@code lockstep views}, and that of its dialect in an Iceberg view. */
  String name();

  String table(TableIdentifier id);

  /** A {@code bigint} that fails the query with a message, if it is null when it is evaluated. */
  String orFail(String number, String message);

  /** One time for the whole query. */
  default String now() {
    return "current_timestamp";
  }

  /** A relation with each snapshot's {@code summary} and {@code committed_at}. */
  String snapshots(TableIdentifier id);

  /** The text under a key of {@code summary}, or null. */
  default String summary(String key) {
    return "summary[" + literal(key) + "]";
  }

  /**
   * A relation with each snapshot's {@code made_current_at}, that is loaded apart from {@link
   * #snapshots}.
   */
  String history(TableIdentifier id);

  /** The statement that makes a schema in the engine's own catalog. */
  String createSchema(String name);

  /** The statements that put a view there. */
  List<String> replaceView(TableIdentifier id, String query);
}
