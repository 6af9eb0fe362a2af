package dev.perfquet.analyzer.contention;

import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.finding.Check;
import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.formats.table.GpuOps;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Finds that another profiler held CUPTI or a device, and says who.
public final class ProfilerBusy implements Check {
  @Override
  public CheckKind kind() {
    return CheckKind.PROFILER_BUSY;
  }

  @Override
  public @Nullable String lacks(Evidence evidence) {
    String damage = evidence.damaged(Incidents.TABLE);
    boolean involved =
        !evidence.incidents(Incidents.PROFILER_BUSY).isEmpty()
            || evidence.has(Runs.HAS_GPU_COUNTERS)
            || (evidence.has(Runs.HAS_GPU) && evidence.lacksGpu() == null);
    return damage != null || involved
        ? damage
        : evidence.lacksGpu() != null
            ? evidence.lacksGpu()
            : "perfquet did not record the GPU itself";
  }

  @Override
  public void run(Evidence evidence, Consumer<Finding> findings) {
    Set<String> told = new HashSet<>();
    for (Row busy : evidence.incidents(Incidents.PROFILER_BUSY)) {
      boolean untraced = GpuOps.TABLE.name().equals(busy.text(Incidents.SOURCE));
      String detail = busy.text(Incidents.DETAIL, "");
      // A wait that ended in the lease harms no number.
      boolean waited = !untraced && Runs.COMPLETE.equals(evidence.info().text(Runs.STATUS));
      Finding finding =
          finding(
                  Severity.warningIf(!waited),
                  untraced ? "CUPTI" : "device lease",
                  (untraced ? "GPU work was not recorded: " : "The device was busy: ")
                      + detail
                      + ".",
                  untraced ? "Run one profiler at a time." : "Pass --wait to queue for the device.")
              .blaming(busy.text(Incidents.SUBJECT))
              .with("wait_ns", busy.number(Incidents.DURATION_NS));
      if (told.add(detail)) {
        findings.accept(untraced ? finding.taintingTable(GpuOps.TABLE.name()) : finding);
      }
    }
  }
}
