package dev.perfquet.recorder.events;

import dev.perfquet.recorder.linux.Proc;
import java.nio.file.Path;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/// A source of events under /sys/bus/event_source/devices.
///
/// @param cpus the CPUs that it can be opened on, or null for all
/// @param core whether it belongs to CPU cores, or one type of them
public record Pmu(String name, int type, Path folder, @Nullable BitSet cpus, boolean core) {
  public static final Pmu SOFTWARE = new Pmu("software", 1, Path.of("software"), null, false);
  public static final Pmu TRACEPOINT = new Pmu("tracepoint", 2, Path.of("tracepoint"), null, false);

  static Pmu read(Path folder) {
    String name = folder.getFileName().toString();
    String cores = Proc.text(folder.resolve("cpus"));
    String cpus = cores != null ? cores : Proc.text(folder.resolve("cpumask"));
    return new Pmu(
        name,
        (int) Proc.number(folder.resolve("type"), -1),
        folder,
        cpus == null ? null : Proc.ranges(cpus),
        cores != null || name.equals("cpu"));
  }

  /// Returns whether it counts something that CPUs share, and so cannot follow a process.
  public boolean uncore() {
    return !core && cpus != null;
  }

  /// Returns its CPU if it has just one, where its events are then opened, or else -1.
  public int onlyCpu() {
    return cpus != null && cpus.cardinality() == 1 ? cpus.nextSetBit(0) : -1;
  }

  /// Returns whether it has Intel's registers of top-down slots and metrics, as P-cores do.
  public boolean hasTopDown() {
    return core && alias("slots") != null;
  }

  public boolean covers(int cpu) {
    return cpus == null || cpus.get(cpu);
  }

  /// Returns the file of a named event, whatever the letter case.
  @Nullable Path alias(String event) {
    return Proc.names(folder.resolve("events")).stream()
        .filter(event::equalsIgnoreCase)
        .findFirst()
        .map(folder.resolve("events")::resolve)
        .orElse(null);
  }
}
