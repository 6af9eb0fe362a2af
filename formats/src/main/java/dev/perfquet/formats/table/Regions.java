package dev.perfquet.formats.table;

/// The `regions` table.
public final class Regions {
  public static final Table TABLE = new Table("regions", "a marked stretch of code");
  public static final Column REGION_ID = TABLE.add("region_id", Type.LONG, "unique in the run");
  public static final Column PARENT_ID =
      TABLE.add("parent_id", Type.LONG, "the region that it lies in; null at the top");
  public static final Column NAME = TABLE.add("name", Type.TEXT, "as the program gave it");
  public static final Column PID = TABLE.add("pid", Type.INT, "the process");
  public static final Column TID =
      TABLE.add("tid", Type.INT, "the thread; null for a virtual thread that changed carrier");
  public static final Column START_NS = TABLE.addOrder("start_ns", "when it was entered");
  public static final Column END_NS =
      TABLE.add("end_ns", Type.LONG, "null if it was still open when its thread or the run ended");

  private Regions() {}
}
