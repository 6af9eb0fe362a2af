package dev.perfquet.analyzer.finding;

/// Every check, and the report that it belongs to.
public enum CheckKind {
  CPU_WAIT(Report.CONTENTION),
  CPU_THROTTLED(Report.CONTENTION),
  LOCK_WAIT(Report.CONTENTION),
  PMU_SHARED(Report.CONTENTION),
  GPU_WAIT(Report.CONTENTION),
  GPU_SLOWDOWN(Report.CONTENTION),
  GPU_MONOPOLY(Report.CONTENTION),
  PROFILER_BUSY(Report.CONTENTION),
  FILE_DAMAGED(Report.CORRUPTION),
  RUN_INTERRUPTED(Report.CORRUPTION),
  COUNTER_DEAD(Report.CORRUPTION),
  COUNTER_ESTIMATED(Report.CORRUPTION),
  COUNTER_IMPLAUSIBLE(Report.CORRUPTION),
  STACKS_TRUNCATED(Report.CORRUPTION),
  CORE_TYPE_GAP(Report.CORRUPTION),
  SIGNAL_MISDELIVERED(Report.CORRUPTION),
  GPU_TIME_INVALID(Report.CORRUPTION),
  GPU_EARLY_RETURN(Report.CORRUPTION),
  GPU_LEAK(Report.CORRUPTION),
  GPU_COUNTERS_INVALID(Report.CORRUPTION),
  DEADLINE(Report.OVERRUN),
  OUTLIER(Report.OVERRUN),
  GPU_UNFINISHED(Report.OVERRUN),
  WATCHDOG(Report.OVERRUN),
  RECORDS_LOST(Report.OVERRUN),
  SAMPLING_THROTTLED(Report.OVERRUN),
  SCHEDULE_OVERRUN(Report.OVERRUN);

  public enum Report {
    CONTENTION,
    CORRUPTION,
    OVERRUN
  }

  private final Report report;

  CheckKind(Report report) {
    this.report = report;
  }

  public Report report() {
    return report;
  }
}
