package dev.perfquet.formats.table;

/// The `switches` table.
public final class Switches {
  public static final Table TABLE = new Table("switches", "a scheduler event");
  public static final Column TIME_NS = TABLE.addOrder("time_ns", "when it happened");
  public static final Column CPU = TABLE.add("cpu", Type.INT, "the CPU");
  public static final Column PID = TABLE.add("pid", Type.INT, "the process");
  public static final Column TID =
      TABLE.add("tid", Type.INT, "the thread; the idle task has no rows");
  public static final Column KIND =
      TABLE.add(
          "kind",
          Type.TEXT,
          "`in`, `preempted` (left while runnable), `blocked` (left to wait, or exited) or `woken`");
  public static final Column OTHER_TID =
      TABLE.add(
          "other_tid",
          Type.INT,
          "the thread before or after it on the CPU, 0 for idle; null unless whole CPUs were recorded");

  public static final String IN = "in";
  public static final String BLOCKED = "blocked";
  public static final String PREEMPTED = "preempted";
  public static final String WOKEN = "woken";

  private Switches() {}
}
