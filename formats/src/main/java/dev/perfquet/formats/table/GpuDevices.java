package dev.perfquet.formats.table;

/// The `gpu_devices` table.
public final class GpuDevices {
  public static final Table TABLE = new Table("gpu_devices", "a device");
  public static final Column DEVICE =
      TABLE.add(
          "device", Type.INT, "its number in this run, the same for every process that used it");
  public static final Column UUID = TABLE.add("uuid", Type.TEXT, "null if unknown");
  public static final Column NAME = TABLE.add("name", Type.TEXT, "its model; null if unknown");
  public static final Column DRIVER =
      TABLE.add("driver", Type.TEXT, "the driver's version; null if unknown");

  private GpuDevices() {}
}
