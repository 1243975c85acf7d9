package dev.lockstep.sink.part;

import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;

/**
 * How the files of an apply's two tables are reached. A catalog may give each its own credentials.
 */
public record Stores(FileIO target, FileIO changelog) {
  /** For work that reads no changes. */
  public static Stores ofTarget(Table target) {
    return new Stores(target.io(), target.io());
  }
}
