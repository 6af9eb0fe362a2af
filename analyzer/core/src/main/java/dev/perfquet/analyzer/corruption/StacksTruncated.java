package dev.perfquet.analyzer.corruption;

import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.evidence.Profile;
import dev.perfquet.analyzer.finding.Check;
import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Samples;
import dev.perfquet.formats.table.Stacks;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Finds call stacks that stop short of their thread's start.
public final class StacksTruncated implements Check {
  // Even sound code is caught without a frame now and then: in a prologue, or in the loader.
  private static final double MENTION_SHARE = 0.05;
  private static final double WARNING_SHARE = 0.25;
  private static final long WARNING_SAMPLES = 20;

  @Override
  public CheckKind kind() {
    return CheckKind.STACKS_TRUNCATED;
  }

  @Override
  public @Nullable String lacks(Evidence evidence) {
    String damage = evidence.damaged(Samples.TABLE);
    return damage != null
        ? damage
        : evidence.lacks(
            Stacks.TABLE,
            evidence.has(Runs.HAS_STACKS)
                ? "the run has no samples"
                : "call stacks were not recorded (-g)");
  }

  @Override
  public void run(Evidence evidence, Consumer<Finding> findings) {
    Profile profile = evidence.profile();
    double share = profile.truncatedSamples() / (double) profile.samplesWithStack();
    if (share >= MENTION_SHARE) {
      String module =
          profile.mostTruncatedModule() instanceof String path ? Words.fileName(path) : null;
      findings.accept(
          finding(
                  Severity.warningIf(
                      share >= WARNING_SHARE && profile.truncatedSamples() >= WARNING_SAMPLES),
                  "stacks",
                  Words.percent(share)
                      + " of the samples have a call stack that is cut short"
                      + (module == null ? "" : ", most of them in " + module)
                      + ". Their own functions are still right.",
                  "Build with -fno-omit-frame-pointer (Java: -XX:+PreserveFramePointer). For very deep stacks, raise kernel.perf_event_max_stack.")
              .blaming(module)
              .with("share", share)
              .with("count", profile.truncatedSamples()));
    }
  }
}
