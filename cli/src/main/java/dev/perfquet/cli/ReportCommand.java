package dev.perfquet.cli;

import dev.perfquet.analyzer.Analysis;
import dev.perfquet.analyzer.RunReport;
import dev.perfquet.analyzer.SavedResults;
import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.Deadline;
import dev.perfquet.formats.PerfquetException;
import dev.perfquet.formats.store.RunSelector;
import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.reports.RunView;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@CommandLine.Command(
    description = "Summarise runs and check them. Default: the run added last.",
    footer = "%nExits 0 whatever it finds, unless --fail-on is given.")
final class ReportCommand extends Action {
  @Mixin Selection selection = new Selection();
  @Mixin Output output = new Output();

  @Option(
      names = "--deadline",
      paramLabel = "BUDGET",
      description =
          "90s for the whole command; kernel:GLOB=50ms; region:GLOB=5ms; or GLOB=5ms for both. Repeatable.")
  List<String> deadlines = new ArrayList<>();

  @Option(
      names = "--only",
      paramLabel = "REPORT",
      split = ",",
      description = "Only the findings of contention, corruption or overrun. Repeatable.")
  List<String> only = new ArrayList<>();

  @Option(
      names = "--fail-on",
      paramLabel = "SEVERITY",
      description = "Exit 1 on a finding that is at least a warning, or an error.")
  @Nullable String failOn;

  @Option(
      names = "--save",
      description = "Add the runs' metrics and findings to the store's tables, once for each run.")
  boolean save;

  @Override
  public Integer call() {
    List<Deadline> budgets = deadlines.stream().map(Deadline::parse).toList();
    Set<CheckKind.Report> all = EnumSet.allOf(CheckKind.Report.class);
    Set<CheckKind.Report> shown =
        only.isEmpty()
            ? all
            : only.stream()
                .map(name -> Output.named(name, "a report", all))
                .collect(Collectors.toSet());
    Severity failing =
        failOn == null
            ? Severity.WARNING
            : Output.named(
                failOn, "a severity to fail on", Set.of(Severity.WARNING, Severity.ERROR));
    ReportFormat format = ReportFormat.of(output);
    List<RunSelector.Choice> chosen = choose(selection, store());
    Analysis analysis = new Analysis(chosen, budgets);
    List<RunView> runs =
        analysis.reports().stream().map(report -> new RunView(report, shown)).toList();
    Sink.write(output.file, format.render(runs, analysis, failing));
    if (save) {
      Map<String, RunReport> reports =
          runs.stream()
              .map(RunView::report)
              .collect(Collectors.toMap(RunReport::runId, report -> report));
      chosen.forEach(choice -> save(choice, Objects.requireNonNull(reports.get(choice.runId()))));
    }
    return failOn != null
            && runs.stream().anyMatch(run -> RunView.worst(run.findings()).compareTo(failing) >= 0)
        ? ExitStatus.FOUND
        : ExitStatus.FINE;
  }

  /// Returns the chosen runs, or with no choice the one added last.
  static List<RunSelector.Choice> choose(Selection selection, Path store) {
    RunSelector selector = selection.selector();
    List<RunSelector.Choice> chosen =
        (selector.isEmpty() ? new RunSelector(List.of(), null, 1) : selector).select(store);
    if (chosen.isEmpty()) {
      throw new BadInputException(
          selector.isEmpty() ? "the store " + store + " has no runs yet" : "no run is that recent");
    }
    return chosen;
  }

  private void save(RunSelector.Choice choice, RunReport report) {
    if (SavedResults.saved(choice.store(), choice.runId())) {
      say("the results of " + choice.runId() + " were saved before, and stay as they are");
      return;
    }
    try (StoredRun run = choice.open()) {
      if (!SavedResults.save(choice.store(), run, report)) {
        if (SavedResults.settled(choice.store(), run, report)) {
          throw new PerfquetException(
              "cannot save the results of "
                  + run.id()
                  + ": the store "
                  + choice.store().root()
                  + " is read-only or full, or `perfquet verify` finds damage");
        }
        Console.say(
            "the results of " + run.id() + " are not saved, as it is unfinished or damaged");
      }
    }
  }
}
