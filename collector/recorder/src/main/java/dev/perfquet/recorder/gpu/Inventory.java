package dev.perfquet.recorder.gpu;

import dev.perfquet.formats.PerfquetException;
import dev.perfquet.recorder.linux.Host;
import dev.perfquet.recorder.linux.Proc;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// What `doctor` says of each GPU: whether it can be counted on, and who holds it.
public final class Inventory {
  /// With an `obstacle`, that says what is missing and the fix.
  public record Entry(String topic, String facts, @Nullable String obstacle) {}

  private Inventory() {}

  public static List<Entry> ofHost() {
    List<Entry> entries = new ArrayList<>();
    Cuda cuda = Cuda.load();
    for (Cuda.Device device : cuda == null ? List.<Cuda.Device>of() : cuda.devices()) {
      boolean restricted =
          "1".equals(Proc.field(Path.of("/proc/driver/nvidia/params"), "RmProfilingAdminOnly"))
              && !Host.capable(Host.CAP_SYS_ADMIN);
      entries.add(
          entry(
              "NVIDIA GPU " + device.index(),
              device.physical(),
              NvidiaCounters.loadCupti(device.driverVersion()) == null
                  ? "its counters need " + NvidiaCounters.NEEDED
                  : restricted
                      ? "its counters need root, or the driver option NVreg_RestrictProfilingToAdminUsers=0. Tracing needs neither"
                      : null));
    }
    List<AmdDevice> amd = AmdDevice.ofHost();
    String obstacle = amd.isEmpty() ? null : amdObstacle();
    for (int i = 0; i < amd.size(); i++) {
      entries.add(entry("AMD GPU " + i, amd.get(i).physical(), obstacle));
    }
    return entries;
  }

  private static @Nullable String amdObstacle() {
    try (KfdProfiler driver = KfdProfiler.ofHost()) {
      return driver.unsupported() != null
              || Host.capable(Host.CAP_PERFMON)
              || Host.capable(Host.CAP_SYS_ADMIN)
          ? driver.unsupported()
          : KfdProfiler.NEEDS_CAPABILITY;
    } catch (PerfquetException e) {
      return e.getMessage();
    }
  }

  private static Entry entry(String topic, PhysicalDevice device, @Nullable String obstacle) {
    return new Entry(
        topic,
        device.label()
            + (Lease.holder(device.leaseId()) instanceof String holder
                ? " is held by " + holder
                : " is free"),
        obstacle);
  }
}
