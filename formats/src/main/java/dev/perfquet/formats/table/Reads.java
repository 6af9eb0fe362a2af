package dev.perfquet.formats.table;

/// The `reads` table.
public final class Reads {
  public static final Table TABLE =
      new Table("reads", "a counter read inside the process, over a region or at a self-sample");
  public static final Column TIME_NS =
      TABLE.addOrder("time_ns", "the region's end, or the self-sample's time");
  public static final Column PID = TABLE.add("pid", Type.INT, "the process");
  public static final Column TID =
      TABLE.add("tid", Type.INT, "the thread; null for a virtual thread that changed carrier");
  public static final Column CPU = TABLE.add("cpu", Type.INT, "where it was read");
  public static final Column KIND = TABLE.add("kind", Type.TEXT, "`region` or `self-sample`");
  public static final Column REGION_ID =
      TABLE.add(
          "region_id",
          Type.LONG,
          "the region, or for a self-sample the innermost open one; null if none");
  public static final Column REGION = TABLE.add("region", Type.TEXT, "that region's name");
  public static final Column EVENT =
      TABLE.add("event", Type.TEXT, "the event; `:u` marks user mode only");
  public static final Column VALUE =
      TABLE.add(
          "value",
          Type.LONG,
          "the count over the region, with those inside it, or since the thread's previous self-sample; null where `status` says why");
  public static final Column METHOD =
      TABLE.add("method", Type.TEXT, "`rdpmc`, `syscall`, or `none` if it could not be read");
  public static final Column RETRIES =
      TABLE.add("retries", Type.INT, "guarded reads that had to start over");
  public static final Column STATUS =
      TABLE.add(
          "status",
          Type.TEXT,
          "`counted`, or with a null value `not-counted`, `other-core-type`, `other-thread`, `unavailable` or `implausible`");

  public static final String OVER_REGION = "region";
  public static final String SELF_SAMPLE = "self-sample";
  public static final String OTHER_THREAD = "other-thread";
  public static final String UNAVAILABLE = "unavailable";

  private Reads() {}
}
