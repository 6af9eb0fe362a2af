package dev.perfquet.formats.table;

/// The `gpu_counters` table.
public final class GpuCounters {
  public static final Table TABLE = new Table("gpu_counters", "a device counter reading");
  public static final Column TIME_NS =
      TABLE.addOrder("time_ns", "the end of the interval or kernel; null if unknown");
  public static final Column INTERVAL_NS =
      TABLE.add("interval_ns", Type.LONG, "its length; null if unknown");
  public static final Column DEVICE = TABLE.add("device", Type.INT, "a row of `gpu_devices`");
  public static final Column PID =
      TABLE.add("pid", Type.INT, "null for a reading of the whole device");
  public static final Column KERNEL =
      TABLE.add("kernel", Type.TEXT, "null unless the reading is of one kernel");
  public static final Column CORRELATION_ID =
      TABLE.add("correlation_id", Type.LONG, "that kernel's, as in `gpu_ops`");
  public static final Column COUNTER = TABLE.add("counter", Type.TEXT, "the vendor's name for it");
  public static final Column VALUE =
      TABLE.add(
          "value",
          Type.DOUBLE,
          "a count over the interval, or a level such as a percentage; null if unknown");

  /// Begins the names of the counts of queues and events that a process made and released.
  public static final String HOST_OBJECTS = "host.";

  /// Begins the names of what NVIDIA's driver reports of a device and the processes on it.
  public static final String NVML = "nvml.";

  public static final String NVML_PROCESS_USE = NVML + "sm_util";
  public static final String NVML_CLOCK = NVML + "sm_clock_mhz";

  /// Followed by a reason. 1 while that slows the clock, and otherwise 0.
  public static final String NVML_THROTTLED = NVML + "throttled.";

  private GpuCounters() {}
}
