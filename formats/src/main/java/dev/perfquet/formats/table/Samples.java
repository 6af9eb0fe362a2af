package dev.perfquet.formats.table;

/// The `samples` table.
public final class Samples {
  public static final Table TABLE = new Table("samples", "a sample of an event");
  public static final Column TIME_NS = TABLE.addOrder("time_ns", "when it was taken");
  public static final Column PID = TABLE.add("pid", Type.INT, "the process");
  public static final Column TID = TABLE.add("tid", Type.INT, "the thread");
  public static final Column CPU = TABLE.add("cpu", Type.INT, "the CPU");
  public static final Column COMM =
      TABLE.add("comm", Type.TEXT, "the thread's name at the time; null if unknown");
  public static final Column EVENT =
      TABLE.add("event", Type.TEXT, "the event; `:u` marks user mode only");
  public static final Column PERIOD =
      TABLE.add(
          "period", Type.LONG, "occurrences that the sample stands for; nanoseconds for clocks");
  public static final Column SYMBOL =
      TABLE.add("symbol", Type.TEXT, "the function; null if no symbol covers the address");
  public static final Column MODULE =
      TABLE.add(
          "module",
          Type.TEXT,
          "the binary's path, `[kernel]`, a kernel module, `[vdso]` or `[jit]`; null if unmapped");
  public static final Column OFFSET =
      TABLE.add(
          "offset",
          Type.LONG,
          "in the file, from the start of kernel code, or the address of JIT code; null if unknown");
  public static final Column STACK_ID =
      TABLE.add("stack_id", Type.LONG, "a row of `stacks`; null without `-g`");

  private Samples() {}
}
