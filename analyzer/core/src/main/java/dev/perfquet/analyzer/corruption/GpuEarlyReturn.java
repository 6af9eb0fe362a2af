package dev.perfquet.analyzer.corruption;

import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.evidence.Finishes;
import dev.perfquet.analyzer.finding.Check;
import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.formats.Durations;
import dev.perfquet.formats.table.GpuWaits;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Finds calls such as clFinish that returned before the work that they wait for had ended.
public final class GpuEarlyReturn implements Check {
  @Override
  public CheckKind kind() {
    return CheckKind.GPU_EARLY_RETURN;
  }

  @Override
  public @Nullable String lacks(Evidence evidence) {
    String lack =
        evidence.lacksGpu() != null ? evidence.lacksGpu() : evidence.damaged(GpuWaits.TABLE);
    if (lack == null && evidence.gpu().beforeLaunch > 0) {
      return "the device's clock drifted from the host's";
    }
    return lack != null || evidence.gpu().finishes.any()
        ? lack
        : "no call waited for a known stream or device";
  }

  @Override
  public void run(Evidence evidence, Consumer<Finding> findings) {
    Finishes finishes = evidence.gpu().finishes;
    if (finishes.early() > 0) {
      String call = String.valueOf(finishes.worstCall());
      findings.accept(
          finding(
                  Severity.ERROR,
                  call,
                  call
                      + " returned before its work had ended "
                      + Words.count(finishes.early(), "time")
                      + ", by up to "
                      + Durations.format(finishes.worstNs())
                      + ".",
                  "The driver or a layer is at fault. The program may read results that are not ready, and its own timings are too short.")
              .blaming(finishes.worstOp())
              .with("count", finishes.early())
              .with("worst_ns", finishes.worstNs())
              .tainting(List.of("region.*")));
    }
  }
}
