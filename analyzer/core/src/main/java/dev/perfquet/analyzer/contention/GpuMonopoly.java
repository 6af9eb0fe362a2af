package dev.perfquet.analyzer.contention;

import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.evidence.GpuDevice;
import dev.perfquet.analyzer.finding.Check;
import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.formats.Durations;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Finds a process, or one kernel of it, that held a device while others waited.
public final class GpuMonopoly implements Check {
  static final double MOST = 0.7;

  private static final long LEAST_WAIT_NS = 10_000_000;
  private static final double WAIT_SHARE = 0.5;

  @Override
  public CheckKind kind() {
    return CheckKind.GPU_MONOPOLY;
  }

  @Override
  public @Nullable String lacks(Evidence evidence) {
    return Outsiders.known(evidence) ? null : evidence.lacksGpuContention();
  }

  @Override
  public void run(Evidence evidence, Consumer<Finding> findings) {
    for (GpuDevice device :
        evidence.lacksGpuContention() == null ? evidence.gpu().devices() : List.<GpuDevice>of()) {
      for (GpuDevice.Tenant holder : device.tenants()) {
        double share =
            holder.heldNs
                / (double) (device.busyNs + (evidence.isBystander(holder.pid) ? holder.heldNs : 0));
        long waitNs =
            share < MOST
                ? 0
                : device.tenants().stream()
                    .mapToLong(other -> other.behindProcessNs.getOrDefault(holder.pid, 0L))
                    .sum();
        long othersNs =
            device.tenants().stream().mapToLong(other -> other.kernelNs).sum() - holder.kernelNs;
        if (waitNs >= LEAST_WAIT_NS && waitNs >= WAIT_SHARE * othersNs) {
          String process = evidence.processName(holder.pid);
          String kernel =
              2 * holder.longestKernelNs >= holder.heldNs
                  ? evidence.run().names().textOrNull(holder.longestKernel)
                  : null;
          findings.accept(
              finding(
                      Severity.WARNING,
                      evidence.deviceName(device.number),
                      process
                          + " held "
                          + evidence.deviceName(device.number)
                          + " for "
                          + Words.percent(share)
                          + " of its busy time"
                          + (kernel == null ? "" : ", mostly in one run of " + Words.name(kernel))
                          + ", while other processes waited "
                          + Durations.format(waitNs)
                          + ".",
                      "Split its long kernels, or move it to a device of its own.")
                  .blaming(process)
                  .with("share", share)
                  .with("wait_ns", waitNs)
                  .costing(waitNs));
        }
      }
    }
    Outsiders.monopolies(this, evidence, findings);
  }
}
