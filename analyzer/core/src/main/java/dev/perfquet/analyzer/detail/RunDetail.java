package dev.perfquet.analyzer.detail;

import dev.perfquet.analyzer.RunReport;
import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.evidence.Spans;
import dev.perfquet.formats.Deadline;
import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Samples;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/// What a page draws of one run.
///
/// @param durations the kernels and regions that matter most, by their noun
public record RunDetail(
    Timeline timeline,
    List<Wait> waits,
    List<Flame> flames,
    Map<String, List<Spans.Named>> durations,
    List<Course> counters) {
  private static final int MOST_FLAMES = 3;
  private static final int ALL_FRAMES = 5_000;
  private static final int MOST_DISTRIBUTIONS = 9;

  /// `parts` is the number of runs that share the page, and so its room.
  public static RunDetail of(StoredRun run, List<Deadline> deadlines, RunReport report, int parts) {
    Evidence evidence = new Evidence(run, deadlines);
    long durationNs = Math.max(1, run.info().number(Runs.DURATION_NS, 0));
    WeighedStacks stacks = new WeighedStacks(run);
    List<String> events =
        run.intact(Samples.TABLE)
            ? stacks.events().stream().limit(MOST_FLAMES).toList()
            : List.of();
    Map<String, List<Spans.Named>> durations = new LinkedHashMap<>();
    evidence
        .spans()
        .forEach(
            spans ->
                durations.put(
                    spans.noun(),
                    notable(spans)
                        .filter(
                            named -> named.durations().count() > (named.deadline() == null ? 1 : 0))
                        .limit(MOST_DISTRIBUTIONS)
                        .toList()));
    return new RunDetail(
        new Timeline(evidence, durationNs, parts),
        Wait.all(evidence, report),
        events.stream()
            .map(event -> Flame.of(stacks, event, run.names(), ALL_FRAMES / parts / events.size()))
            .toList(),
        durations,
        Course.all(evidence, durationNs));
  }

  /// Returns the names that missed a deadline, and then those that took most time.
  static Stream<Spans.Named> notable(Spans spans) {
    return spans.all().stream().sorted(Comparator.comparing(named -> named.misses() == 0));
  }
}
