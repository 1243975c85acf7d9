package dev.lockstep.cluster;

import java.util.List;
import java.util.Optional;
import org.apache.iceberg.rest.Endpoint;
import org.apache.iceberg.rest.HTTPRequest;

/** How a REST catalog differs from Iceberg's reference server. By default it does not. */
interface Manner {
  Manner REFERENCE = new Manner() {};

  /** An answer that a request gets in place of the reference server's. */
  record Refusal(int status, String message) {}

  default boolean offers(Endpoint endpoint) {
    return true;
  }

  /** The location of a new table or view, unless it is the usual one in the warehouse. */
  default Optional<String> place(String warehouse) {
    return Optional.empty();
  }

  default Optional<Refusal> refuse(HTTPRequest request, String warehouse) {
    return Optional.empty();
  }

  /** Whether a purge also deletes the files that no snapshot holds. */
  default boolean purgesWholeLocation() {
    return false;
  }

  /** What the credentials may do that come with a table. If none come, the client needs its own. */
  default List<String> vends() {
    return List.of();
  }

  /**
   * Whether the server keeps those credentials, and signs each of the client's requests with them.
   */
  default boolean signs() {
    return false;
  }
}
