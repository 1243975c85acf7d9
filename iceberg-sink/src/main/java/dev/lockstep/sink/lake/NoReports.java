package dev.lockstep.sink.lake;

import org.apache.iceberg.metrics.MetricsReport;
import org.apache.iceberg.metrics.MetricsReporter;

/** Replaces Iceberg's default reporter, which logs a long line for every scan and commit. */
public final class NoReports implements MetricsReporter {
  @Override
  public void report(MetricsReport report) {}
}
