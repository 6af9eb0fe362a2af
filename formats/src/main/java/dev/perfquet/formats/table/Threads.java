package dev.perfquet.formats.table;

/// The `threads` table.
public final class Threads {
  public static final Table TABLE = new Table("threads", "a thread");
  public static final Column PID = TABLE.add("pid", Type.INT, "its process");
  public static final Column TID =
      TABLE.add("tid", Type.INT, "its id, which a later thread may get again");
  public static final Column PARENT_TID =
      TABLE.add("parent_tid", Type.INT, "the thread that made it; null if that was not recorded");
  public static final Column COMM = TABLE.add("comm", Type.TEXT, "its last name; null if unknown");
  public static final Column START_NS =
      TABLE.addOrder("start_ns", "null if it began before the run");
  public static final Column END_NS = TABLE.add("end_ns", Type.LONG, "null if it outlived the run");

  private Threads() {}
}
