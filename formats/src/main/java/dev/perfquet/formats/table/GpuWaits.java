package dev.perfquet.formats.table;

/// The `gpu_waits` table.
public final class GpuWaits {
  public static final Table TABLE = new Table("gpu_waits", "a host call that waited for the GPU");
  public static final Column CALL =
      TABLE.add("call", Type.TEXT, "the function, such as `cudaStreamSynchronize` or `clFinish`");
  public static final Column DEVICE =
      TABLE.add("device", Type.INT, "a row of `gpu_devices`; null if unknown");
  public static final Column STREAM =
      TABLE.add(
          "stream",
          Type.LONG,
          "the stream that it waited for; null for a whole device or an event, or if unknown");
  public static final Column PID = TABLE.add("pid", Type.INT, "the process; null if unknown");
  public static final Column TID = TABLE.add("tid", Type.INT, "the thread; null if unknown");
  public static final Column START_NS = TABLE.addOrder("start_ns", "when the call was entered");
  public static final Column END_NS = TABLE.add("end_ns", Type.LONG, "null if it never returned");

  private GpuWaits() {}
}
