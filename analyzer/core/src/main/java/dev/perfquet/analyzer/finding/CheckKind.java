package dev.perfquet.analyzer.finding;

/// Every check, and the report that it belongs to.
public enum CheckKind {
  CPU_WAIT(Report.CONTENTION),
  PMU_SHARED(Report.CONTENTION),
  FILE_DAMAGED(Report.CORRUPTION),
  RUN_INTERRUPTED(Report.CORRUPTION),
  COUNTER_DEAD(Report.CORRUPTION),
  COUNTER_ESTIMATED(Report.CORRUPTION),
  COUNTER_IMPLAUSIBLE(Report.CORRUPTION),
  STACKS_TRUNCATED(Report.CORRUPTION),
  DEADLINE(Report.OVERRUN),
  RECORDS_LOST(Report.OVERRUN),
  SAMPLING_THROTTLED(Report.OVERRUN);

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
