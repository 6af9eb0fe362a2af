package dev.perfquet.formats.table;

/// The `metrics` table.
public final class SavedMetrics {
  public static final Table TABLE =
      new Table("metrics", "one figure of a run, saved by the first command that needed it");
  public static final Column NAME =
      TABLE.add(
          "name", Type.TEXT, "as in the JSON report, such as `wall_ns` or `kernel.NAME.p99_ns`");
  public static final Column VALUE =
      TABLE.add("value", Type.DOUBLE, "null if it was asked for and could not be measured");
  public static final Column TAINTED =
      TABLE.add(
          "tainted", Type.BOOLEAN, "whether a finding says that the value cannot be believed");
  public static final Column REASON =
      TABLE.add("reason", Type.TEXT, "that finding's check and message; null unless tainted");
  public static final Column GPU_MODEL =
      TABLE.add(
          "gpu_model",
          Type.TEXT,
          "the models in `gpu_devices`, the same in every row of a run; null if none is known");

  private SavedMetrics() {}
}
