package dev.perfquet.formats.table;

/// The `findings` table.
public final class SavedFindings {
  public static final Table TABLE =
      new Table(
          "findings",
          "something that a check found, saved by `report --save` or before its run is pruned");
  public static final Column RANK =
      TABLE.add("rank", Type.INT, "its place in the run's report, from 1 for the gravest");
  public static final Column REPORT =
      TABLE.add("report", Type.TEXT, "`contention`, `corruption` or `overrun`");
  public static final Column CHECK =
      TABLE.add("check", Type.TEXT, "such as `cpu-wait`; [Reports](reports.md) lists them");
  public static final Column SEVERITY =
      TABLE.add("severity", Type.TEXT, "`info`, `warning` or `error`");
  public static final Column SUBJECT =
      TABLE.add("subject", Type.TEXT, "the thread, kernel, counter or file concerned");
  public static final Column CULPRIT =
      TABLE.add("culprit", Type.TEXT, "who caused it; null if nobody did, or that is unknown");
  public static final Column MESSAGE = TABLE.add("message", Type.TEXT, "what happened, in words");
  public static final Column ADVICE = TABLE.add("advice", Type.TEXT, "what to do about it");
  public static final Column COST_NS =
      TABLE.add("cost_ns", Type.LONG, "the time that it cost; null if that is not known");
  public static final Column VALUES =
      TABLE.add(
          "values",
          Type.TEXT_MAP,
          "its figures as decimal numbers, such as `wait_ns`; an unknown one is left out");
  public static final Column TAINTS =
      TABLE.add(
          "taints", Type.TEXT_LIST, "the names in `metrics` that cannot be believed because of it");

  private SavedFindings() {}
}
