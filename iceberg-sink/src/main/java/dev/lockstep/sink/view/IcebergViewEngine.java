package dev.lockstep.sink.view;

import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;

/** An engine that also reads Iceberg views, each of which holds one text for each engine. */
interface IcebergViewEngine extends Engine, FeedDialect {
  String snapshot(TableIdentifier id, long snapshotId);

  /** An expression that fails the query when it is evaluated, with the text of another. */
  String fail(String message);

  @Override
  default String orFail(String number, String message) {
    return "coalesce(" + number + ", " + cast(fail(message), Types.LongType.get()) + ")";
  }
}
