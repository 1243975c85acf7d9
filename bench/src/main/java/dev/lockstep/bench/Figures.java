package dev.lockstep.bench;

import java.io.IOException;

/**
 * The cost of one phase to its contender's process and to the server.
 *
 * @param store how many files were opened, written, deleted or listed
 * @param catalog how many tables and views were loaded or committed
 * @param commitSeconds the longest commit of one of Lockstep's batches
 */
record Figures(
    double seconds,
    double cpuSeconds,
    long peakMegabytes,
    long store,
    long catalog,
    double commitSeconds,
    double serverCpuSeconds) {
  /** This process so far. */
  static Figures now() throws IOException {
    ProcessHandle process = ProcessHandle.current();
    return new Figures(
        System.nanoTime() / 1e9,
        Usage.cpuSeconds(process).orElseThrow(),
        Usage.peakMegabytes(process),
        CountingFileIO.REQUESTS.get(),
        CountingCatalog.REQUESTS.get(),
        0,
        0);
  }

  /** Less the time of another; memory and requests stay whole. */
  Figures less(Figures other) {
    return new Figures(
        seconds - other.seconds,
        cpuSeconds - other.cpuSeconds,
        peakMegabytes,
        store,
        catalog,
        commitSeconds,
        serverCpuSeconds - other.serverCpuSeconds);
  }

  Figures withCommit(double longest) {
    return new Figures(
        seconds, cpuSeconds, peakMegabytes, store, catalog, longest, serverCpuSeconds);
  }

  Figures withServerCpu(double used) {
    return new Figures(seconds, cpuSeconds, peakMegabytes, store, catalog, commitSeconds, used);
  }
}
