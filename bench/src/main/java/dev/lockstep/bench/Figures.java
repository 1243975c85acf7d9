package dev.lockstep.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;

/**
 * What one phase cost its process. And what it cost the server meanwhile.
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
    long peak =
        Files.readAllLines(Path.of("/proc/self/status")).stream()
            .filter(line -> line.startsWith("VmHWM"))
            .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) >> 10)
            .sum();
    double cpu = ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis() / 1e3;
    return new Figures(
        System.nanoTime() / 1e9,
        cpu,
        peak,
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

  static Figures median(List<Figures> runs) {
    return runs.stream()
        .sorted(Comparator.comparingDouble(Figures::seconds))
        .toList()
        .get(runs.size() / 2);
  }
}
