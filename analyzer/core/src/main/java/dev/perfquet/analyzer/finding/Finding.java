package dev.perfquet.analyzer.finding;

import dev.perfquet.formats.Glob;
import dev.perfquet.formats.table.Incidents;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// Something that a check found.
///
/// @param tainted the metrics that cannot be believed because of it
/// @param costNs the time that it cost, by which findings are ranked
public record Finding(
    CheckKind kind,
    Severity severity,
    String subject,
    @Nullable String culprit,
    String message,
    String advice,
    Map<String, @Nullable Number> values,
    List<Glob> tainted,
    long costNs) {
  // Names of metrics, or their beginnings.
  public static final String EVERYTHING = "*";
  public static final String CPU_WAIT = "cpu_wait_ns";
  public static final String IPC = "ipc";
  public static final String COUNTER = "counter.";
  public static final String SAMPLES = "samples.";

  public Finding blaming(@Nullable String who) {
    return new Finding(kind, severity, subject, who, message, advice, values, tainted, costNs);
  }

  public Finding at(Severity other) {
    return new Finding(kind, other, subject, culprit, message, advice, values, tainted, costNs);
  }

  public Finding saying(String newMessage, String newAdvice) {
    return new Finding(
        kind, severity, subject, culprit, newMessage, newAdvice, values, tainted, costNs);
  }

  public Finding with(String name, @Nullable Number value) {
    Map<String, @Nullable Number> more = new LinkedHashMap<>(values);
    more.put(name, value);
    return new Finding(kind, severity, subject, culprit, message, advice, more, tainted, costNs);
  }

  /// Marks the metrics that match the given globs.
  public Finding tainting(List<String> metrics) {
    return new Finding(
        kind,
        severity,
        subject,
        culprit,
        message,
        advice,
        values,
        metrics.stream().map(Glob::new).toList(),
        costNs);
  }

  /// Marks the metrics that come from a table, or with null all of them.
  public Finding taintingTable(@Nullable String table) {
    return tainting(
        switch (Objects.requireNonNullElse(table, "")) {
          case "samples" -> List.of(SAMPLES + "*");
          case "switches" -> List.of(CPU_WAIT);
          case Incidents.RING -> List.of(SAMPLES + "*", CPU_WAIT);
          case "counters" -> List.of(COUNTER + "*", IPC);
          case "regions" -> List.of("region.*");
          case "lock_waits" -> List.of("lock_waits.*");
          case "reads" -> List.of("reads.*");
          case "gpu_ops" -> List.of("gpu.*", "kernel.*");
          case "gpu_waits" -> List.of("gpu_waits.*");
          case "gpu_counters" -> List.of("gpu_counter.*");
          case "stacks", "modules", "threads", "gpu_devices" -> List.of();
          default -> List.of(EVERYTHING);
        });
  }

  public Finding costing(long ns) {
    return new Finding(kind, severity, subject, culprit, message, advice, values, tainted, ns);
  }

  public boolean taints(String metric) {
    return tainted.stream().anyMatch(glob -> glob.matches(metric));
  }

  /// Returns whether it is about the measurement, and not about the program.
  public boolean doubtsData() {
    return kind.report() == CheckKind.Report.CORRUPTION || !tainted.isEmpty();
  }
}
