package dev.lockstep.sink.changelog;

import java.util.List;

/**
 * What one writer made of its share of a batch.
 *
 * @param failures the tables of which it could not write every row
 */
public record WrittenChanges(long batch, List<File> files, List<Failure> failures) {

  /**
   * One changelog file.
   *
   * @param incomplete whether it holds the updates that lack an unchanged TOAST value
   * @param file in Iceberg's JSON
   */
  public record File(int table, int version, boolean incomplete, String file) {}

  /**
   * Why a table's rows were not written.
   *
   * @param ofStore whether the store refused them, which may be no fault of the table's
   */
  public record Failure(int table, boolean ofStore, String reason) {}
}
