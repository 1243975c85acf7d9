package dev.lockstep.sink.lake;

import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;

/**
 * A table as a mirror uses it: with a check before each commit, and a store of the lake's choice.
 */
final class LakeOperations extends ForwardingOperations {
  private final TableOperations real;
  private final FileIO io;
  private final Runnable beforeCommit;

  LakeOperations(TableOperations real, FileIO io, Runnable beforeCommit) {
    super(real);
    this.real = real;
    this.io = io;
    this.beforeCommit = beforeCommit;
  }

  @Override
  public FileIO io() {
    return io;
  }

  @Override
  public void commit(TableMetadata base, TableMetadata next) {
    beforeCommit.run();
    real.commit(base, next);
  }

  @Override
  public TableMetadata current() {
    return real.current();
  }

  @Override
  public TableMetadata refresh() {
    return real.refresh();
  }

  @Override
  public TableOperations temp(TableMetadata uncommitted) {
    return real.temp(uncommitted);
  }
}
