package dev.lockstep.bench;

import dev.lockstep.postgres.sql.Queries;
import dev.lockstep.sandbox.LocalPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/** The CPU time and memory that processes have used so far, as Linux reports them. */
final class Usage {
  private static final double TICKS_PER_SECOND = 100;

  private Usage() {}

  /** Empty if the process has ended. */
  static Optional<Double> cpuSeconds(ProcessHandle process) {
    return process.info().totalCpuDuration().map(time -> time.toMillis() / 1e3);
  }

  static long peakMegabytes(ProcessHandle process) throws IOException {
    return Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")).stream()
        .filter(line -> line.startsWith("VmHWM"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) >> 10)
        .sum();
  }

  /** Of all the server's processes. Linux adds the time of one that has ended to its parent's. */
  static double serverCpuSeconds(LocalPostgres server) throws IOException, SQLException {
    try (Connection connection = server.connect("postgres")) {
      long pid = Queries.number(connection, "SELECT pg_backend_pid()");
      ProcessHandle postmaster = ProcessHandle.of(pid).flatMap(ProcessHandle::parent).orElseThrow();
      while (true) {
        double ended = endedChildrenSeconds(postmaster);
        double running =
            postmaster.children().mapToDouble(child -> cpuSeconds(child).orElse(0.0)).sum();
        // One that ended meanwhile may be in neither sum.
        if (ended == endedChildrenSeconds(postmaster)) {
          return ended + running;
        }
      }
    }
  }

  private static double endedChildrenSeconds(ProcessHandle parent) throws IOException {
    String[] stat = Files.readString(Path.of("/proc/" + parent.pid() + "/stat")).split(" ", -1);
    return (Long.parseLong(stat[15]) + Long.parseLong(stat[16])) / TICKS_PER_SECOND;
  }
}
