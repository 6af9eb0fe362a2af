package dev.perfquet.analyzer.evidence;

import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Dictionary;
import dev.perfquet.formats.table.GpuOps;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/// Everything that one pass over `gpu_ops` tells.
public final class GpuWork {
  /// A start can seem this much earlier than its launch from the fit of the two clocks alone.
  private static final long CLOCK_FIT_NS = 100_000;

  /// An operation with no end.
  public record Unended(String name, long pid, long launchNs, String status) {}

  private static final int MOST_UNENDED = 10_000;

  public final Spans kernels;
  public final Neighbours neighbours = new Neighbours();
  public final Finishes finishes;
  public long count;
  public long withLaunch;
  public long untimed;
  public long reversed;
  public long beforeLaunch;
  public long mostBeforeLaunchNs;
  public long unendedCount;

  private final Dictionary names;
  private final Map<Long, GpuDevice> devices = new TreeMap<>();
  private final List<Unended> unended = new ArrayList<>();

  GpuWork(Evidence evidence) {
    names = evidence.run().names();
    kernels = new Spans(evidence, true);
    finishes = new Finishes(evidence);
    GpuOp.forEach(evidence.run(), this::add);
    neighbours.retire(Long.MAX_VALUE);
  }

  private void add(GpuOp op) {
    count++;
    if (op.kernel()) {
      kernels.add(op.name(), op.shape(), op.pid(), op.tid(), op.startNs(), op.endNs());
    }
    if (!op.timed()) {
      addUntimed(op, Objects.requireNonNullElse(names.textOrNull(op.status()), GpuOps.UNTIMED));
      return;
    }
    if (op.launchNs() != Cells.NULL) {
      withLaunch++;
      beforeLaunch += op.launchNs() - op.startNs() > CLOCK_FIT_NS ? 1 : 0;
      mostBeforeLaunchNs = Math.max(mostBeforeLaunchNs, op.launchNs() - op.startNs());
    }
    devices.computeIfAbsent(op.device(), GpuDevice::new).add(op);
    finishes.check(op);
    if (op.kernel()) {
      neighbours.add(op);
    }
  }

  private void addUntimed(GpuOp op, String status) {
    if (status.equals(GpuOps.UNFINISHED) || status.equals(GpuOps.FAILED)) {
      if (unendedCount++ < MOST_UNENDED) {
        unended.add(
            new Unended(
                Objects.requireNonNullElse(names.textOrNull(op.name()), "(unnamed)"),
                op.pid(),
                op.launchNs(),
                status));
      }
    } else if (op.startNs() != Cells.NULL && op.endNs() != Cells.NULL) {
      reversed++;
    } else {
      untimed++;
    }
  }

  public Collection<GpuDevice> devices() {
    return devices.values();
  }

  public List<Unended> unended() {
    return unended;
  }

  /// Returns the union of each device's operations, summed over devices.
  public long busyNs() {
    return devices.values().stream().mapToLong(device -> device.busyNs).sum();
  }
}
