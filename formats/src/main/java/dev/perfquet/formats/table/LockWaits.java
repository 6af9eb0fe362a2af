package dev.perfquet.formats.table;

/// The `lock_waits` table.
public final class LockWaits {
  public static final Table TABLE = new Table("lock_waits", "a futex wait in which a thread slept");
  public static final Column PID = TABLE.add("pid", Type.INT, "the process");
  public static final Column TID = TABLE.add("tid", Type.INT, "the thread that waited");
  public static final Column START_NS = TABLE.addOrder("start_ns", "when it entered the call");
  public static final Column END_NS = TABLE.add("end_ns", Type.LONG, "when the call returned");
  public static final Column KIND =
      TABLE.add(
          "kind", Type.TEXT, "`lock`, or `idle` for a condition variable, semaphore, join or park");
  public static final Column ADDRESS =
      TABLE.add("address", Type.LONG, "of the futex, in its process");
  public static final Column NAME =
      TABLE.add(
          "name", Type.TEXT, "the variable that holds the futex; null unless it is a global one");
  public static final Column SITE =
      TABLE.add("site", Type.TEXT, "the innermost function outside the C library; null if unknown");
  public static final Column STACK_ID =
      TABLE.add("stack_id", Type.LONG, "the waiter's row of `stacks`");
  public static final Column WAKER_TID =
      TABLE.add(
          "waker_tid",
          Type.INT,
          "the thread that woke it, which for a lock is its holder; null if none did");
  public static final Column WAKER_SITE =
      TABLE.add("waker_site", Type.TEXT, "as `site`, for that thread");

  public static final String LOCK = "lock";
  public static final String IDLE = "idle";

  private LockWaits() {}
}
