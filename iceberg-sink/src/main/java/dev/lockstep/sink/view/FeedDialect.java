package dev.lockstep.sink.view;

/** A dialect in which change feeds can be written too. */
public interface FeedDialect extends Dialect {
  /** A timestamp without a zone, read as UTC whatever the session's zone is. */
  String withZone(String timestamp);

  /** The opposite of {@link #withZone}. */
  String withoutZone(String timestamp);
}
