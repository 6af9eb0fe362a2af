package dev.perfquet.formats.table;

/// The `counters` table.
public final class Counters {
  public static final Table TABLE = new Table("counters", "a count over an interval");
  public static final Column TIME_NS = TABLE.addOrder("time_ns", "the interval's end");
  public static final Column INTERVAL_NS = TABLE.add("interval_ns", Type.LONG, "its length");
  public static final Column CPU = TABLE.add("cpu", Type.INT, "null if the row covers every CPU");
  public static final Column PID =
      TABLE.add(
          "pid", Type.INT, "the process counted, with its children; null for a host or cgroup");
  public static final Column TID =
      TABLE.add("tid", Type.INT, "null if the row covers every thread");
  public static final Column CGROUP =
      TABLE.add("cgroup", Type.TEXT, "null unless a cgroup was counted");
  public static final Column PMU =
      TABLE.add("pmu", Type.TEXT, "`software`, `cpu`, `cpu_atom` and so on");
  public static final Column EVENT =
      TABLE.add("event", Type.TEXT, "the event; `:u` marks user mode only");
  public static final Column UNIT =
      TABLE.add("unit", Type.TEXT, "of `value`; null for a plain count");
  public static final Column RAW =
      TABLE.add("raw", Type.LONG, "what the counter counted, unscaled");
  public static final Column ENABLED_NS =
      TABLE.add(
          "enabled_ns",
          Type.LONG,
          "time that it should have counted; on a hybrid CPU, the time on this core type");
  public static final Column RUNNING_NS =
      TABLE.add("running_ns", Type.LONG, "time that it did count");
  public static final Column VALUE =
      TABLE.add(
          "value", Type.DOUBLE, "the best estimate; null where `status` says that there is none");
  public static final Column STATUS =
      TABLE.add(
          "status",
          Type.TEXT,
          "`counted`, `estimated`, or with a null value `not-counted`, `not-supported`, `other-core-type` or `implausible`");

  public static final String COUNTED = "counted";
  public static final String ESTIMATED = "estimated";
  public static final String NOT_COUNTED = "not-counted";
  public static final String NOT_SUPPORTED = "not-supported";
  public static final String OTHER_CORE_TYPE = "other-core-type";
  public static final String IMPLAUSIBLE = "implausible";

  private Counters() {}
}
