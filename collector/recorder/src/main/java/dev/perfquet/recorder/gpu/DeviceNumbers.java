package dev.perfquet.recorder.gpu;

import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.table.GpuDevices;
import dev.perfquet.formats.table.Row;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// Gives each physical device one number in a run, whichever process or API meets it, and its row.
public final class DeviceNumbers {
  private final RunWriter run;
  private final Map<String, Integer> numbers = new HashMap<>();

  public DeviceNumbers(RunWriter run) {
    this.run = run;
  }

  /// `fallback` tells devices apart where there is no `uuid`.
  public int of(
      @Nullable String uuid, String fallback, @Nullable String name, @Nullable String driver) {
    String key = uuid == null ? fallback : uuid;
    Integer number = numbers.get(key);
    if (number == null) {
      number = numbers.size();
      numbers.put(key, number);
      run.add(
          new Row(GpuDevices.TABLE)
              .set(GpuDevices.DEVICE, number)
              .set(GpuDevices.UUID, uuid)
              .set(GpuDevices.NAME, name)
              .set(GpuDevices.DRIVER, driver));
    }
    return number;
  }

  /// Returns 32 hex digits as NVIDIA's tools show them, less their `GPU-`.
  public static String uuid(String hex) {
    return hex.replaceFirst("^(.{8})(.{4})(.{4})(.{4})(.{12})$", "$1-$2-$3-$4-$5");
  }

  /// Returns whether a device has been met.
  public boolean has(String uuid) {
    return numbers.containsKey(uuid);
  }
}
