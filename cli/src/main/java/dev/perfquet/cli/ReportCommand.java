package dev.perfquet.cli;

import dev.perfquet.analyzer.Analyzer;
import dev.perfquet.analyzer.RunReport;
import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.Deadline;
import dev.perfquet.formats.store.RunSelector;
import dev.perfquet.reports.JsonReport;
import dev.perfquet.reports.TextReport;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@CommandLine.Command(description = "Summarise runs and check them. Default: the run added last.")
final class ReportCommand extends Action {
  @Mixin Selection selection = new Selection();
  @Mixin Output output = new Output();

  @Option(
      names = "--deadline",
      paramLabel = "BUDGET",
      description =
          "90s for the whole command; kernel:GLOB=50ms; region:GLOB=5ms; or GLOB=5ms for both. Repeatable.")
  List<String> deadlines = new ArrayList<>();

  @Override
  public Integer call() {
    List<Deadline> budgets = deadlines.stream().map(Deadline::parse).toList();
    RunSelector selector = selection.selector();
    List<RunSelector.Choice> chosen =
        (selector.isEmpty() ? new RunSelector(List.of(), null, 1) : selector).select(store());
    if (chosen.isEmpty()) {
      throw new BadInputException(
          selector.isEmpty()
              ? "the store " + store() + " has no runs yet"
              : "no run is that recent");
    }
    List<RunReport> reports = Analyzer.analyzeTogether(chosen, budgets);
    output.write(() -> TextReport.render(reports), () -> JsonReport.render(reports));
    return ExitStatus.FINE;
  }
}
