package dev.lockstep.sink.view;

import org.apache.iceberg.catalog.TableIdentifier;

/** An engine that reads Iceberg views, each of which holds one text for each engine. */
interface Engine extends Dialect {
  /** The name of the dialect in a view's metadata. */
  String name();

  String table(TableIdentifier id);

  String snapshot(TableIdentifier id, long snapshotId);

  /** An expression that fails the query when it is evaluated. */
  String fail(String message);
}
