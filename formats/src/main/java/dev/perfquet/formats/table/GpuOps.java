package dev.perfquet.formats.table;

/// The `gpu_ops` table.
public final class GpuOps {
  public static final Table TABLE = new Table("gpu_ops", "a kernel, copy or fill");
  public static final Column KIND = TABLE.add("kind", Type.TEXT, "`kernel`, `copy` or `fill`");
  public static final Column API = TABLE.add("api", Type.TEXT, "`cuda`, `hip` or `opencl`");
  public static final Column DEVICE =
      TABLE.add("device", Type.INT, "a row of `gpu_devices`; null if unknown");
  public static final Column STREAM =
      TABLE.add(
          "stream", Type.LONG, "the stream or queue, as its process numbers them; null if unknown");
  public static final Column NAME =
      TABLE.add("name", Type.TEXT, "the kernel, demangled, or the kind of copy or fill");
  public static final Column PID =
      TABLE.add("pid", Type.INT, "the process that launched it; null if unknown");
  public static final Column TID =
      TABLE.add("tid", Type.INT, "the thread that launched it; null if unknown");
  public static final Column CORRELATION_ID =
      TABLE.add(
          "correlation_id",
          Type.LONG,
          "numbers the launch call in its process; a graph's nodes share one");
  public static final Column LAUNCH_NS =
      TABLE.add("launch_ns", Type.LONG, "when the launch call was entered; null if unknown");
  public static final Column START_NS =
      TABLE.addOrder("start_ns", "when the device began it; null if that was never seen");
  public static final Column END_NS =
      TABLE.add("end_ns", Type.LONG, "when the device finished it; null if that was never seen");
  public static final Column GRID_X =
      TABLE.add(
          "grid_x", Type.LONG, "blocks or work-groups; null for a copy or fill, or if unknown");
  public static final Column GRID_Y = TABLE.add("grid_y", Type.LONG, "the same in y");
  public static final Column GRID_Z = TABLE.add("grid_z", Type.LONG, "the same in z");
  public static final Column BLOCK_X =
      TABLE.add(
          "block_x",
          Type.INT,
          "threads or work-items in each; null where an OpenCL driver chose, and the grid then counts work-items");
  public static final Column BLOCK_Y = TABLE.add("block_y", Type.INT, "the same in y");
  public static final Column BLOCK_Z = TABLE.add("block_z", Type.INT, "the same in z");
  public static final Column BYTES =
      TABLE.add("bytes", Type.LONG, "copied or filled; null for a kernel, or if unknown");
  public static final Column ORDERED =
      TABLE.add(
          "ordered",
          Type.BOOLEAN,
          "false where it may overlap others on its stream, as in a graph or an out-of-order queue; null if unknown");
  public static final Column STATUS =
      TABLE.add(
          "status",
          Type.TEXT,
          "`complete`, or with a null end `unfinished`, `failed`, or `untimed` (it may have run, but its times were not kept)");

  public static final String KERNEL = "kernel";
  public static final String COPY = "copy";
  public static final String FILL = "fill";

  public static final String COMPLETE = "complete";
  public static final String UNFINISHED = "unfinished";
  public static final String FAILED = "failed";
  public static final String UNTIMED = "untimed";

  private GpuOps() {}
}
