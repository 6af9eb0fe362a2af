package dev.perfquet.recorder;

import dev.perfquet.formats.perf.Tasks;
import dev.perfquet.formats.symbols.Mapping;
import dev.perfquet.recorder.linux.Host;
import dev.perfquet.recorder.linux.Proc;
import java.nio.file.Path;
import java.util.Objects;

/// Reads from /proc the names and code of processes whose start was not recorded.
final class ProcessScanner {
  private static final long TICK_NS = 10_000_000;
  private static final int START_TIME_FIELD = 19;

  private final Tasks tasks;
  private final long bootUnixNs;

  ProcessScanner(Tasks tasks) {
    this.tasks = tasks;
    String uptime = Objects.requireNonNullElse(Proc.text(Path.of("/proc/uptime")), "0");
    bootUnixNs =
        Host.unixNs() - (long) (Double.parseDouble(uptime.split(" ", 2)[0]) * 1e9) - TICK_NS;
  }

  void scan(int pid) {
    long startUnixNs = startUnixNs(pid);
    Proc.ids(Path.of("/proc/" + pid + "/task")).forEach(tid -> name(pid, tid, startUnixNs));
    scanCode(pid);
  }

  void scanStranger(int pid, int tid, boolean newProcess) {
    name(pid, tid, 0);
    if (newProcess) {
      scanCode(pid);
    }
  }

  private void name(int pid, int tid, long startUnixNs) {
    if (Proc.text(Path.of("/proc/" + pid + "/task/" + tid + "/comm")) instanceof String comm) {
      tasks.existing(pid, tid, comm, startUnixNs);
    }
  }

  private long startUnixNs(int pid) {
    return Proc.stat(Integer.toString(pid), START_TIME_FIELD) instanceof String ticks
        ? bootUnixNs + TICK_NS * Long.parseLong(ticks)
        : 0;
  }

  void scanCode(int pid) {
    long nowUnixNs = Host.unixNs();
    for (String line : Proc.lines(Path.of("/proc/" + pid + "/maps"))) {
      // start-end permissions offset device inode path
      String[] fields = line.split(" ", 6);
      if (fields.length >= 5 && fields[1].contains("x")) {
        String[] range = fields[0].split("-", 2);
        tasks.map(
            pid,
            new Mapping(
                Long.parseUnsignedLong(range[0], 16),
                Long.parseUnsignedLong(range[1], 16),
                Long.parseUnsignedLong(fields[2], 16),
                fields.length == 6 ? fields[5].strip() : "",
                Long.parseUnsignedLong(fields[4]),
                null,
                nowUnixNs));
      }
    }
  }
}
